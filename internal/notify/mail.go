package notify

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/mail"
	"net/url"
	"strings"
)

func (n notice) text() string {
	return fmt.Sprintf("%s\n\nCR name: %s\nNamespace: %s\nPhase: %s\n", strings.Join(n.Lines(), "\n\n"), n.Name, n.Namespace, n.Phase)
}

func (n notice) html() string {
	return fmt.Sprintf(`<html><body><h1 style="color: %s">%s</h1><p style="white-space: pre-wrap">%s</p></body></html>`,
		n.byLevel("blue", "red"), n.Title(), strings.ReplaceAll(html.EscapeString(strings.TrimSpace(n.text())), "\n", "<br>"))
}

func sendByMailgun(ctx context.Context, a *attempt) error {
	settings := a.channel.Mailgun
	key, err := a.secret(ctx, settings.APIKeySecretKeySelector)
	if err != nil {
		return err
	}
	api, err := url.Parse(cmp.Or(settings.APIURL, "https://api.mailgun.net"))
	if err != nil {
		return err
	}
	api.User, api.Path = url.UserPassword("api", key), strings.TrimSuffix(strings.TrimSuffix(api.Path, "/"), "/v3")
	from, err := mail.ParseAddress(settings.From)
	if err != nil {
		return err
	}
	from.Name = cmp.Or(from.Name, "Jenkins Operator Notifier")
	form := url.Values{
		"from": {from.String()}, "to": {settings.Recipient},
		"subject": {a.notice.Title()}, "text": {a.notice.text()}, "html": {a.notice.html()},
	}
	return a.post(ctx, api.JoinPath("v3", settings.Domain, "messages"), "application/x-www-form-urlencoded", []byte(form.Encode()),
		"check the API key, the domain and the addresses; a domain in the EU needs apiURL")
}
