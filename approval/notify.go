package approval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bylaw/bylaw/internal/pipeline"
	"github.com/bylaw/bylaw/internal/webhook"
)

// webhookTimeout is short, since the call that asks waits for its notification.
const webhookTimeout = 5 * time.Second

// Notify tells the notifier and the deployment's webhook of a pending request, as a new
// one's broker does by itself. Use it to send one again.
func (b *Broker) Notify(ctx context.Context, r *Request) error {
	address := ""
	if !b.skipsWebhook {
		address = pipeline.Sets.Webhook(b.policies.For(r.Subject))
	}
	if b.options.Notifier == nil && address == "" || r.State != Pending {
		return nil
	}
	var notifierErr, webhookErr error
	if b.options.Notifier != nil {
		notifierErr = b.options.Notifier.Notify(ctx, r.clone())
	}
	if address != "" {
		webhookErr = post(ctx, address, r)
	}
	if webhookErr != nil {
		// The operator set this up, and the host's code may know nothing of it.
		slog.WarnContext(ctx, "the webhook was not told of a request", "request", r.ID, "error", webhookErr)
	}
	if err := errors.Join(notifierErr, webhookErr); err != nil {
		return fmt.Errorf("the request is stored, but nobody was notified: %w", err)
	}
	_, err := b.change(ctx, r.ID, func(r *Request) error {
		r.NotifiedAt = b.now()
		return nil
	})
	return err
}

// webhookClient follows no redirect, which would take the arguments elsewhere.
var webhookClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func post(ctx context.Context, written string, r *Request) error {
	address, err := webhook.Resolve(written)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, webhookTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(r.webhookBody()))
	if err != nil {
		return withoutURL(address, err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := webhookClient.Do(request)
	if err != nil {
		return withoutURL(address, err)
	}
	defer response.Body.Close() //nolint:errcheck // only the status counts
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook at %s answered with the status %d", address.Host, response.StatusCode)
	}
	return nil
}

// withoutURL rewords an error of net/http, which quotes the whole URL.
func withoutURL(address *url.URL, err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	return fmt.Errorf("the webhook at %s failed: %w", address.Host, err)
}

// slackText escapes the signs of a mention or a link, and keeps the text from closing the
// code block that it stands in.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", `\u0060`)

// webhookBody is a message in the form of Slack's incoming webhooks.
func (r *Request) webhookBody() []byte {
	const argumentBytes = 2000
	message := fmt.Sprintf("A call waits for approval.\n```\n%s```\nAnswer with `bylaw approvals watch`, or `bylaw approvals prompt %s`.",
		slackText.Replace(r.Describe(argumentBytes)), r.ID)
	// If Slack previewed a URL among the arguments, it would fetch what nobody has approved.
	body, _ := json.Marshal(struct { // texts and booleans always marshal
		Text        string `json:"text"`
		ID          string `json:"id"`
		UnfurlLinks bool   `json:"unfurl_links"`
		UnfurlMedia bool   `json:"unfurl_media"`
	}{Text: message, ID: r.ID})
	return body
}
