package main

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"majordomo/internal/bundle"
	"majordomo/internal/podaccess"
	"majordomo/test/cluster"
)

// A forward is a background process that relays a port of the host's loopback into the cluster. It
// lives as long as its file in the state folder does, so nothing has to be killed by a remembered PID.
const (
	apiForward     = "api"
	jenkinsForward = "jenkins"

	forwardPoll = 200 * time.Millisecond
)

func forwardLog(name string) string { return statePath("forward-" + name + ".log") }

func stopForward(name string) {
	if os.Remove(forwardLog(name)) == nil {
		time.Sleep(3 * forwardPoll) // so that its port is free again
	}
}

// startForward listens on the preferred address, or else on any free port, and returns the address.
func startForward(name, preferred string) (string, error) {
	stopForward(name)
	listener, err := net.Listen("tcp", preferred)
	if err != nil {
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return "", err
		}
	}
	defer listener.Close()
	socket, socketErr := listener.(*net.TCPListener).File()
	log, logErr := os.Create(forwardLog(name))
	self, selfErr := os.Executable()
	if err := errors.Join(socketErr, logErr, selfErr); err != nil {
		return "", err
	}
	defer socket.Close()
	defer log.Close()
	cmd := exec.Command(self, "forward", name)
	cmd.Stderr, cmd.ExtraFiles, cmd.SysProcAttr = log, []*os.File{socket}, &syscall.SysProcAttr{Setsid: true}
	return listener.Addr().String(), cmd.Start()
}

func serveForward(name string) error {
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	go exitWithoutLog(name)
	ctx := context.Background()
	if name == apiForward {
		return cluster.Forward(listener, func() (net.Conn, error) { return privateCluster().Dial(ctx, cluster.APIServer) })
	}
	recorded, _, err := recordedTarget()
	if err != nil {
		return err
	}
	config, err := recorded.restConfig()
	if err != nil {
		return err
	}
	// Each connection finds the pod anew, so the URL outlives the pod.
	pod := podaccess.Pod{Config: config, Namespace: namespace, Name: bundle.PodName(exampleName)}
	return cluster.Forward(listener, func() (net.Conn, error) { return pod.Dial(ctx, bundle.HTTPPort) })
}

func exitWithoutLog(name string) {
	own, _ := os.Stderr.Stat()
	for range time.Tick(forwardPoll) {
		if current, err := os.Stat(forwardLog(name)); err != nil || !os.SameFile(own, current) {
			os.Exit(0)
		}
	}
}
