// Package deploy holds the Helm chart, what is generated from it, and its tests.
package deploy

//go:generate go run ./internal/generate
