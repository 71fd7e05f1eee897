package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"majordomo/internal/ansible/catalog"
	"majordomo/internal/ansible/dependents"
)

// maxBody is well above the 3 MiB that an API server takes. A larger body passes unread.
const maxBody = 32 << 20

// An exchange is one request about objects of a stored kind, and its response.
type exchange struct {
	*Proxy
	target
	owner dependents.Owner
	kind  catalog.Kind
}

// begin returns nil for a kind whose objects cannot be owned.
func (p *Proxy) begin(ctx context.Context, owner dependents.Owner, t target) (*exchange, error) {
	kind, err := p.Catalog.ByResource(ctx, t.resource)
	if errors.Is(err, catalog.ErrUnknown) {
		return nil, nil
	}
	if err != nil || !kind.Stored {
		return nil, err
	}
	return &exchange{p, t, owner, kind}, nil
}

// mark adds the owner to an object that is being created, and keeps it on one that is being
// replaced or applied. An object that exists without it is not adopted.
func (e *exchange) mark(request *http.Request) error {
	format, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
	applying := request.Method == http.MethodPatch && format == string(types.ApplyYAMLPatchType)
	if applying || request.Method == http.MethodPut {
		existing, err := e.Metadata.Resource(e.resource).Namespace(e.namespace).Get(request.Context(), e.name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
		case apierrors.IsForbidden(err), err == nil && !e.owner.Owns(existing):
			return nil
		case err != nil:
			return err
		}
	} else if request.Method != http.MethodPost {
		return nil
	}

	object := &unstructured.Unstructured{}
	if decode(peek(&request.Body), format, object) != nil || object.Object == nil {
		return nil // the API server says best what is wrong with it
	}
	e.owner.Mark(object, e.namespace)
	body, err := json.Marshal(object.Object)
	request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	if !applying {
		request.Header.Set("Content-Type", runtime.ContentTypeJSON)
	}
	return err
}

// track tells the tracker of the owned objects in a response.
func (e *exchange) track(response *http.Response) error {
	if response.StatusCode >= http.StatusMultipleChoices || response.Request.URL.Query().Has("dryRun") || !e.Tracker.Wants(e.owner, e.kind, e.namespace) {
		return nil
	}
	var seen struct {
		metav1.PartialObjectMetadata
		Items []metav1.PartialObjectMetadata `json:"items"`
	}
	format, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if data, err := toJSON(peek(&response.Body), format); err == nil && json.Unmarshal(data, &seen) == nil {
		for _, object := range append(seen.Items, seen.PartialObjectMetadata) {
			if e.owner.Owns(&object) {
				e.Tracker.Track(e.owner, e.kind, &object)
			}
		}
	}
	return nil
}

// peek returns a body that can then be read again, or nothing if it is too large or broken.
func peek(body *io.ReadCloser) []byte {
	data, err := io.ReadAll(io.LimitReader(*body, maxBody))
	*body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(data), *body), *body}
	if err != nil || len(data) == maxBody {
		return nil
	}
	return data
}

func decode(data []byte, format string, into *unstructured.Unstructured) error {
	data, err := toJSON(data, format)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(data, &into.Object)
}

func toJSON(data []byte, format string) ([]byte, error) {
	if format != runtime.ContentTypeProtobuf {
		return yaml.ToJSON(data)
	}
	// kubectl sends built-in kinds this way.
	object, kind, err := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil)
	if err != nil {
		return nil, err
	}
	object.GetObjectKind().SetGroupVersionKind(*kind)
	return json.Marshal(object)
}
