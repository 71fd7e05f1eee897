package cluster

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

// Explain adds what to do next to an error from the API server. It returns any other unchanged.
func (c *Cluster) Explain(err error) error {
	var transport *url.Error
	switch {
	case err == nil:
		return nil
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the cluster at %s refused your credentials; log in again, or choose another --context", c.Config.Host)
	case apierrors.IsForbidden(err), strings.Contains(err.Error(), " is forbidden: "): // a refused port-forward is only text
		return fmt.Errorf("%w; ask the cluster's administrator for that right, or choose another --namespace", err)
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		return fmt.Errorf("the cluster at %s lacks Majordomo's resource types; install the chart, or choose another --context", c.Config.Host)
	case errors.As(err, &transport) && c.serves(transport.URL):
		return fmt.Errorf("cannot reach the cluster at %s: %w; check that it is up, or choose another --context", c.Config.Host, transport.Err)
	default:
		return err
	}
}

func (c *Cluster) serves(address string) bool {
	target, err := url.Parse(address)
	server, serverErr := url.Parse(c.Config.Host)
	return err == nil && serverErr == nil && target.Host == server.Host
}
