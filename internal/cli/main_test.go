package cli

import (
	"testing"

	"hookonce/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
