package senders

import (
	"slices"

	"hookonce/internal/expr"
	"hookonce/internal/notice"
)

// The batches that are more than one list.
const (
	adyenSplit = "adyen"
	metaSplit  = "meta"
)

// metaHeaders carry what stands around an item of Meta's nested batch.
var metaHeaders = []string{"hookonce-item", "hookonce-field", "hookonce-entry-id", "hookonce-entry-time", "hookonce-phone-number-id"}

// part is one item of a batch.
type part struct {
	body    []byte
	context notice.Headers
}

// split reports false for a body that is no batch. It stops one part past maxItems.
func (r *Reader) split(scope *expr.Scope) ([]part, bool) {
	switch r.preset.Split {
	case adyenSplit:
		parts := adyenItems(scope)
		return parts, len(parts) > 0
	case metaSplit:
		return metaItems(scope)
	}
	list := evaluate(r.preset.Batch, scope)
	return appendItems(nil, list, nil), list.Kind() == expr.List
}

func appendItems(parts []part, list expr.Value, context notice.Headers) []part {
	for item := range list.Items() {
		if parts = appendPart(parts, item, context); len(parts) > maxItems {
			break
		}
	}
	return parts
}

func appendPart(parts []part, item expr.Value, context notice.Headers) []part {
	if len(parts) > maxItems {
		return parts
	}
	body := item.Raw()
	if body == nil {
		var err error
		if body, err = item.AppendJSON(nil); err != nil {
			body = []byte(memberText(item)) // text that is not UTF-8: kept, as an unreadable item
		}
	}
	return append(parts, part{body, context})
}

// adyenItems gives none unless every entry has the right shape: what is not split is not verified.
func adyenItems(scope *expr.Scope) []part {
	var parts []part
	list, _ := scope.Field("notificationItems")
	for entry := range list.Items() {
		item, _ := entry.Field("NotificationRequestItem")
		if item.Kind() != expr.Map || len(parts) == maxItems {
			return nil
		}
		parts = appendPart(parts, item, nil)
	}
	return parts
}

// metaItems gives each message and status of WhatsApp, each event of Messenger, and any other change or entry whole.
func metaItems(scope *expr.Scope) ([]part, bool) {
	var parts []part
	list, _ := scope.Field("entry")
	for entry := range list.Items() {
		around := func(kind, field, phone string) (context notice.Headers) {
			for i, value := range []string{kind, field, memberText(entry, "id"), memberText(entry, "time"), phone} {
				context = withHeader(context, metaHeaders[i], notice.Label(value))
			}
			return slices.Clip(context)
		}
		before := len(parts)
		messaging, _ := entry.Field("messaging")
		parts = appendItems(parts, messaging, around("messaging", "messaging", ""))
		changes, _ := entry.Field("changes")
		for change := range changes.Items() {
			field, phone, before := memberText(change, "field"), memberText(change, "value", "metadata", "phone_number_id"), len(parts)
			for _, kind := range []string{"messages", "statuses"} {
				items, _ := change.Field("value", kind)
				parts = appendItems(parts, items, around(kind, field, phone))
			}
			if len(parts) == before {
				parts = appendPart(parts, change, around("change", field, phone))
			}
		}
		if len(parts) == before {
			parts = appendPart(parts, entry, around("entry", "", ""))
		}
	}
	return parts, list.Kind() == expr.List
}
