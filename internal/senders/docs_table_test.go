package senders

import (
	"cmp"
	"fmt"
	"strings"
)

// docsTable is the presets as a Markdown table.
func docsTable() string {
	var table strings.Builder
	table.WriteString("| Sender | Secret | Signed | Not signed | Reference | Example `event` | Success | Vector |\n|---|---|---|---|---|---|---|---|\n")
	for _, info := range Presets() {
		reference, vector := info.Reference, "no"
		if strings.HasPrefix(reference, "body") || strings.HasPrefix(reference, "headers") {
			reference = "`" + reference + "`"
		}
		if info.Batch {
			reference += ", for each item"
		}
		if info.Vector {
			vector = "yes"
		}
		fmt.Fprintf(&table, "| `%s` | %s | %s | %s | %s | `%s` | %d | %s |\n",
			info.Name, info.Secret, info.Signed, cmp.Or(info.Unsigned, "-"), reference, info.Event, info.Success, vector)
	}
	return table.String()
}
