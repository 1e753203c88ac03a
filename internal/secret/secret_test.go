package secret_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"hookonce/internal/secret"
)

func TestALiteralIsRefusedAndNotRepeated(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"hunter2", "env:hunter2=", "env:", "file:", ""} {
		_, openErr := secret.Ref(text).Open()
		for _, err := range []error{new(secret.Ref).UnmarshalText([]byte(text)), openErr} {
			require.ErrorContains(t, err, "env:NAME or file:PATH")
			require.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestVariable(t *testing.T) {
	var ref secret.Ref
	require.NoError(t, ref.UnmarshalText([]byte("env:SHOP_SECRET")))
	t.Setenv("SHOP_SECRET", " ")
	_, err := ref.Open()
	require.ErrorContains(t, err, "SHOP_SECRET is empty")

	t.Setenv("SHOP_SECRET", "hunter2")
	value, err := ref.Open()
	require.NoError(t, err)
	require.Equal(t, "hunter2", value.Reveal())
	require.Equal(t, "env:SHOP_SECRET", value.String())
	require.NotContains(t, fmt.Sprintf("%v %+v %#v %q", value, value, value, value), "hunter2")
}

func TestAFileRotatesWithoutARestart(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "secret")
		ref := secret.Ref("file:" + path)
		write := func(content string) {
			require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
			time.Sleep(time.Second) // on the bubble's clock
		}
		_, err := ref.Open()
		require.ErrorIs(t, err, os.ErrNotExist)
		write("\n")
		_, err = ref.Open()
		require.ErrorContains(t, err, "is empty")

		write("\ufeffold\r\n")
		value, err := ref.Open()
		require.NoError(t, err)
		require.Equal(t, "old", value.Reveal())
		write("")
		require.Equal(t, "old", value.Reveal())
		write("new")
		require.Equal(t, "new", value.Reveal())
	})
}
