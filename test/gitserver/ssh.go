package gitserver

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

func (s *Server) serveSSH(listener net.Listener) {
	host, _ := s.newKey()
	user, userPEM := s.newKey()
	address := listener.Addr().String()
	s.SSHURL = "ssh://" + s.Username + "@" + address + "/repository.git"
	s.PrivateKey = userPEM
	s.KnownHosts = knownhosts.Line([]string{address}, host.PublicKey())

	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(host)
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serveConnection(connection, config)
		}
	}()
}

func (s *Server) newKey() (ssh.Signer, string) {
	_, key, err := ed25519.GenerateKey(nil)
	s.check(err)
	signer, err := ssh.NewSignerFromKey(key)
	s.check(err)
	block, err := ssh.MarshalPrivateKey(key, "")
	s.check(err)
	return signer, string(pem.EncodeToMemory(block))
}

// serveConnection answers every command with git upload-pack. Failures reach the client as a hang-up.
func (s *Server) serveConnection(connection net.Conn, config *ssh.ServerConfig) {
	defer connection.Close()
	_, sessions, global, err := ssh.NewServerConn(connection, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(global)
	for session := range sessions {
		channel, requests, err := session.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			_ = request.Reply(request.Type == "exec", nil)
			if request.Type == "exec" {
				go s.uploadPack(channel)
			}
		}
	}
}

func (s *Server) uploadPack(channel ssh.Channel) {
	defer channel.Close()
	cmd := s.command("upload-pack", ".")
	cmd.Stdout, cmd.Stderr = channel, channel.Stderr()
	stdin, err := cmd.StdinPipe() // with cmd.Stdin, Run would wait for a client that waits for it
	if err != nil {
		return
	}
	go func() {
		defer stdin.Close()
		_, _ = io.Copy(stdin, channel)
	}()
	var exit struct{ Status uint32 }
	if cmd.Run() != nil {
		exit.Status = 1
	}
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(exit))
}
