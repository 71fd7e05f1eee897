package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"majordomo/api/v1alpha2"
	"majordomo/internal/version"
)

// postJSON sends what format makes to the channel's secret URL.
func postJSON(channel *v1alpha2.WebhookChannel, format func(notice, *url.URL) any) func(context.Context, *attempt) error {
	return func(ctx context.Context, a *attempt) error {
		selector := channel.WebHookURLSecretKeySelector
		text, err := a.secret(ctx, selector)
		if err != nil {
			return err
		}
		target, err := url.Parse(strings.TrimSpace(text))
		if err != nil || target.Host == "" || (target.Scheme != "https" && target.Scheme != "http") {
			return final("key %s of Secret %s holds no http or https URL: put the webhook's URL there", selector.Key, selector.Secret.Name)
		}
		body, err := json.Marshal(format(a.notice, target))
		if err != nil {
			return err
		}
		return a.post(ctx, target, "application/json", body, "check the URL in Secret "+selector.Secret.Name+", and that the webhook still exists")
	}
}

// post takes any 2xx for success. It follows no redirect, which would lose the body or carry it elsewhere.
func (a *attempt) post(ctx context.Context, target *url.URL, contentType string, body []byte, fix string) error {
	config, err := a.tlsConfig(ctx)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("User-Agent", "majordomo/"+version.Version)
	client := http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, TLSClientConfig: config, DisableKeepAlives: true, MaxResponseHeaderBytes: maxAnswer,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	switch code := response.StatusCode; {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return final("the server redirects (%d), which is not followed: use the address that it redirects to", code)
	case code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		failure := passing("the server answered %d %s: see whether the service is down or limits its rate", code, http.StatusText(code))
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // without it, our own pause holds
		failure.retryAfter = time.Duration(seconds) * time.Second
		return failure
	default:
		return final("the server answered %d %s: %s", code, http.StatusText(code), fix)
	}
}
