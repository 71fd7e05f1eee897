package controlplane

import (
	"errors"

	"majordomo/test/machine"
)

// Launch is Start for a program that is not a test. The caller stops the plane.
func Launch(options ...Option) (Plane, error) {
	apiServer, noAPIServer := machine.FindTool("kube-apiserver")
	etcd, noEtcd := machine.FindTool("etcd")
	if err := errors.Join(noAPIServer, noEtcd); err != nil {
		return Plane{}, err
	}
	return start(apiServer, etcd, options)
}
