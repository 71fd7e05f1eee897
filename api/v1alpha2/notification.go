package v1alpha2

// Notification sends events to one channel: the first that is set.
type Notification struct {
	// Name identifies the entry in events.
	Name string `json:"name,omitempty"`
	// Level warning sends only warnings; anything else sends all.
	Level string `json:"level,omitempty"`
	// Verbose sends the whole of a message, with any log lines. Otherwise its first line is sent.
	Verbose bool `json:"verbose,omitempty"`
	// Slack posts to an incoming webhook.
	Slack *WebhookChannel `json:"slack,omitempty"`
	// Teams posts to an incoming webhook or a workflow.
	Teams *WebhookChannel `json:"teams,omitempty"`
	// Mailgun sends mail through Mailgun.
	Mailgun *Mailgun `json:"mailgun,omitempty"`
	// SMTP sends mail through a mail server.
	SMTP *SMTP `json:"smtp,omitempty"`
	// Webhook posts each event as JSON.
	Webhook *WebhookChannel `json:"webhook,omitempty"`
}

// SecretKeySelector names one key of a Secret in the resource's namespace.
type SecretKeySelector struct {
	// Secret names the Secret.
	Secret Reference `json:"secret"`
	// Key is the key in its data.
	Key string `json:"key"`
}

// WebhookChannel is a channel that is reached by a secret URL.
type WebhookChannel struct {
	// WebHookURLSecretKeySelector holds the URL.
	WebHookURLSecretKeySelector SecretKeySelector `json:"webHookURLSecretKeySelector"`
}

// Mailgun sends mail through Mailgun.
type Mailgun struct {
	// Domain is the sending domain.
	Domain string `json:"domain"`
	// APIKeySecretKeySelector holds the API key.
	APIKeySecretKeySelector SecretKeySelector `json:"apiKeySecretKeySelector"`
	// Recipient receives the mail. Put commas between several addresses.
	Recipient string `json:"recipient"`
	// From is the sender's address.
	From string `json:"from"`
	// APIURL is Mailgun's address. Default https://api.mailgun.net; in the EU, https://api.eu.mailgun.net.
	APIURL string `json:"apiURL,omitempty"`
}

// SMTP sends mail through a mail server, with TLS on port 465 and STARTTLS elsewhere. A login
// is never sent without TLS.
type SMTP struct {
	// Server is the host name.
	Server string `json:"server"`
	// Port is the server's.
	Port int `json:"port"`
	// From is the sender's address.
	From string `json:"from"`
	// To receives the mail. Put commas between several addresses.
	To string `json:"to"`
	// UsernameSecretKeySelector holds the user name.
	UsernameSecretKeySelector SecretKeySelector `json:"usernameSecretKeySelector,omitzero,omitempty"`
	// PasswordSecretKeySelector holds the password.
	PasswordSecretKeySelector SecretKeySelector `json:"passwordSecretKeySelector,omitzero,omitempty"`
	// TLSInsecureSkipVerify accepts any certificate.
	TLSInsecureSkipVerify bool `json:"tlsInsecureSkipVerify,omitempty"`
}
