package instance

import (
	"net"
	"net/mail"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
)

// MaxNotifications bounds the work that one event causes.
const MaxNotifications = 32

var notificationsPath = specPath.Child("notifications")

// validateNotifications asks for no Secret to exist: a channel that is broken must not hold Jenkins up.
func (in *Instance) validateNotifications() field.ErrorList {
	if count := len(in.Spec.Notifications); count > MaxNotifications {
		return field.ErrorList{field.TooMany(notificationsPath, count, MaxNotifications)}
	}
	var errs field.ErrorList
	for i, entry := range in.Spec.Notifications {
		errs = append(errs, ValidateNotification(entry, i)...)
	}
	return errs
}

// ValidateNotification checks one entry, so that the sound ones can tell of a spec that is not.
func ValidateNotification(entry v1alpha2.Notification, index int) field.ErrorList {
	const urlField = "webHookURLSecretKeySelector"
	at := notificationsPath.Index(index)
	switch {
	case entry.Slack != nil:
		return validateSelector(entry.Slack.WebHookURLSecretKeySelector, at.Child("slack", urlField))
	case entry.Teams != nil:
		return validateSelector(entry.Teams.WebHookURLSecretKeySelector, at.Child("teams", urlField))
	case entry.Mailgun != nil:
		return validateMailgun(entry.Mailgun, at.Child("mailgun"))
	case entry.SMTP != nil:
		return validateSMTP(entry.SMTP, at.Child("smtp"))
	case entry.Webhook != nil:
		return validateSelector(entry.Webhook.WebHookURLSecretKeySelector, at.Child("webhook", urlField))
	}
	return field.ErrorList{field.Required(at, "set one of slack, teams, mailgun, smtp and webhook")}
}

// validateSelector never repeats a value: people paste the secret itself here by mistake.
func validateSelector(selector v1alpha2.SecretKeySelector, at *field.Path) field.ErrorList {
	var errs field.ErrorList
	if len(validation.IsDNS1123Subdomain(selector.Secret.Name)) > 0 {
		errs = append(errs, field.Invalid(at.Child("secret", "name"), field.OmitValueType{}, "give the name of the Secret that holds the value"))
	}
	if len(validation.IsConfigMapKey(selector.Key)) > 0 {
		errs = append(errs, field.Invalid(at.Child("key"), field.OmitValueType{}, "give the key under which the Secret holds the value"))
	}
	return errs
}

func validateMailgun(mailgun *v1alpha2.Mailgun, at *field.Path) field.ErrorList {
	errs := slices.Concat(
		validateSelector(mailgun.APIKeySecretKeySelector, at.Child("apiKeySecretKeySelector")),
		validateAddresses(mailgun.From, at.Child("from"), mailgun.Recipient, at.Child("recipient")))
	if !isHostName(mailgun.Domain) {
		errs = append(errs, field.Invalid(at.Child("domain"), mailgun.Domain, "use the sending domain, such as mg.example.com"))
	}
	if api, err := url.Parse(mailgun.APIURL); mailgun.APIURL != "" && (err != nil || api.Scheme != "https" || api.Host == "" || api.User != nil) {
		errs = append(errs, field.Invalid(at.Child("apiURL"), field.OmitValueType{}, "use an https address without a login, such as https://api.eu.mailgun.net"))
	}
	return errs
}

func validateSMTP(smtp *v1alpha2.SMTP, at *field.Path) field.ErrorList {
	errs := slices.Concat(
		invalid(at.Child("port"), smtp.Port, validation.IsValidPortNum(smtp.Port)),
		validateAddresses(smtp.From, at.Child("from"), smtp.To, at.Child("to")))
	if !isHostName(smtp.Server) && net.ParseIP(smtp.Server) == nil {
		errs = append(errs, field.Invalid(at.Child("server"), field.OmitValueType{}, "give the host name alone, such as smtp.example.com"))
	}
	if none := (v1alpha2.SecretKeySelector{}); smtp.UsernameSecretKeySelector == none && smtp.PasswordSecretKeySelector == none {
		return errs
	}
	return slices.Concat(errs,
		validateSelector(smtp.UsernameSecretKeySelector, at.Child("usernameSecretKeySelector")),
		validateSelector(smtp.PasswordSecretKeySelector, at.Child("passwordSecretKeySelector")))
}

func isHostName(name string) bool {
	return len(validation.IsDNS1123Subdomain(strings.TrimSuffix(strings.ToLower(name), "."))) == 0
}

func validateAddresses(from string, fromPath *field.Path, to string, toPath *field.Path) field.ErrorList {
	var errs field.ErrorList
	if _, err := mail.ParseAddress(from); err != nil {
		errs = append(errs, field.Invalid(fromPath, from, "use one address, such as jenkins@example.com"))
	}
	if list, err := mail.ParseAddressList(to); err != nil || len(list) == 0 {
		errs = append(errs, field.Invalid(toPath, to, "use addresses such as ops@example.com, with commas between"))
	}
	return errs
}
