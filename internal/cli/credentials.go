package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/cli/command"
)

func credentialsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "credentials [NAME]",
		Short: "Print the administrator's user, password and API token",
		Long: `Print the login that the manager made. It stops working if your configuration replaces the
security realm.`,
		Example: `  majordomo credentials example
  majordomo credentials example -o json | jq -r .token`,
	}
	format := command.AddFormatFlag(cmd)
	return onJenkins(cmd, func(ctx context.Context, s *session, jenkins *v1alpha2.Jenkins) error {
		login, err := s.login(ctx, jenkins)
		if err != nil {
			return err
		}
		if format.JSON() {
			return command.PrintJSON(cmd, login)
		}
		rows := []string{"User:\t" + login.User, "Password:\t" + login.Password}
		if login.Token != "" {
			rows = append(rows, "API token:\t"+login.Token)
		}
		return command.PrintTable(s.cmd, rows)
	})
}

type login struct {
	User     string `json:"user"`
	Password string `json:"password"`
	Token    string `json:"token,omitempty"`
}

func (s *session) login(ctx context.Context, jenkins *v1alpha2.Jenkins) (login, error) {
	if jenkins.Spec.JenkinsAPISettings.AuthorizationStrategy == v1alpha2.ServiceAccountStrategy {
		return login{}, fmt.Errorf("%s has no local user, since its authorizationStrategy is serviceAccount; log in with your cluster account", jenkins.Name)
	}
	var secret corev1.Secret
	err := s.get(ctx, bundle.CredentialsName(jenkins.Name), &secret)
	if apierrors.IsNotFound(err) {
		return login{}, fmt.Errorf("%s has no credentials yet: %s", jenkins.Name, verdictOn(jenkins))
	}
	return login{string(secret.Data[bundle.UserKey]), string(secret.Data[bundle.PasswordKey]), string(secret.Data[bundle.TokenKey])}, err
}
