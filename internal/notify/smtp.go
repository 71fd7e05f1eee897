package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/textproto"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"majordomo/api/v1alpha2"
)

func sendBySMTP(ctx context.Context, a *attempt) error {
	message, err := a.mailMessage()
	if err != nil {
		return err
	}
	client, err := a.mailClient(ctx)
	if err != nil {
		return err
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return explainSMTP(err)
	}
	err = client.SendWithSMTPClient(session, message)
	_ = client.CloseWithSMTPClient(session)
	// A failure after the server took the message must not send it twice.
	if message.IsDelivered() {
		return nil
	}
	return explainSMTP(err)
}

func (a *attempt) mailMessage() (*gomail.Msg, error) {
	from, fromErr := mail.ParseAddress(a.channel.SMTP.From)
	to, toErr := mail.ParseAddressList(a.channel.SMTP.To)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(from)
	message.ToMailAddress(to...)
	message.Subject("Jenkins Operator Notification")
	message.SetMessageIDWithValue(a.notice.ID + from.Address[strings.LastIndex(from.Address, "@"):])
	message.SetDateWithValue(a.notice.Time)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(gomail.TypeTextPlain, a.notice.text())
	message.AddAlternativeString(gomail.TypeTextHTML, a.notice.html())
	return message, nil
}

func (a *attempt) mailClient(ctx context.Context) (*gomail.Client, error) {
	settings := a.channel.SMTP
	config, err := a.tlsConfig(ctx)
	if err != nil {
		return nil, err
	}
	config.ServerName, config.InsecureSkipVerify = settings.Server, settings.TLSInsecureSkipVerify
	options := []gomail.Option{gomail.WithTimeout(a.timeout), gomail.WithTLSConfig(config), gomail.WithTLSPolicy(gomail.TLSOpportunistic)}
	implicitTLS := settings.Port == a.implicitTLSPort
	if implicitTLS {
		options = append(options, gomail.WithSSL())
	}
	options = append(options, gomail.WithDialContextFunc(func(dialing context.Context, network, _ string) (net.Conn, error) {
		connection, err := dialer.DialContext(dialing, network, net.JoinHostPort(settings.Server, fmt.Sprint(settings.Port)))
		if err != nil {
			return nil, err
		}
		// The library leaves the connection open if the greeting or the login fails.
		context.AfterFunc(ctx, func() { connection.Close() })
		bounded := &boundedConn{Conn: connection}
		if !implicitTLS {
			return bounded, nil
		}
		secure := tls.Client(bounded, config)
		return secure, secure.HandshakeContext(dialing)
	}))
	if settings.UsernameSecretKeySelector != (v1alpha2.SecretKeySelector{}) {
		user, userErr := a.secret(ctx, settings.UsernameSecretKeySelector)
		password, passwordErr := a.secret(ctx, settings.PasswordSecretKeySelector)
		if err := cmp.Or(userErr, passwordErr); err != nil {
			return nil, err
		}
		options = append(options, gomail.WithUsername(user), gomail.WithPassword(password), gomail.WithTLSPolicy(gomail.TLSMandatory),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin))
	}
	return gomail.NewClient(settings.Server, options...)
}

// A boundedConn keeps a server from filling the manager's memory: the library reads replies of any length.
type boundedConn struct {
	net.Conn
	read int
}

func (c *boundedConn) Read(data []byte) (int, error) {
	if c.read > maxAnswer {
		return 0, final("the mail server's answers are longer than %d KiB: check the host and port", maxAnswer>>10)
	}
	n, err := c.Conn.Read(data)
	c.read += n
	return n, err
}

func explainSMTP(err error) error {
	code := 0
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		code = reply.Code
	} else if refusal, ok := errors.AsType[*gomail.SendError](err); ok {
		code = refusal.ErrorCode()
	}
	switch {
	case code == 530 || code == 534 || code == 535:
		return final("the mail server refused the login, or wants one (%d): check usernameSecretKeySelector and passwordSecretKeySelector", code)
	case code/100 == 5:
		return final("the mail server refused the message (%d): check from and to, and that the server relays for them", code)
	case code/100 == 4:
		return passing("the mail server put the message off (%d): see its log", code)
	case errors.Is(err, net.ErrClosed):
		return context.DeadlineExceeded
	// The library has no values for these two.
	case strings.Contains(err.Error(), "does not support STARTTLS"):
		return final("the mail server offers no TLS, and a login is never sent without: use its port 465 or 587, or remove the login")
	case strings.Contains(err.Error(), "does not support SMTP AUTH"), errors.Is(err, gomail.ErrNoSupportedAuthDiscovered):
		return final("the mail server takes no login that we know: remove usernameSecretKeySelector and passwordSecretKeySelector")
	}
	return err
}
