package cpln

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

type fields = map[string]any

type object struct {
	address   string
	createdAt time.Time
	fields    fields
	encoded   []byte
	tags      map[string]any
	deleted   bool

	// These are a workload's.
	spec     workloadSpec
	stop     context.CancelFunc
	replicas []*replica
}

// decode fills a type that names the fields of interest.
func decode[T any](encoded []byte) (value T) {
	_ = json.Unmarshal(encoded, &value)
	return value
}

func (s *Server) find(address string) *object {
	return s.objects[path.Dir(address)][path.Base(address)]
}

func (s *Server) sorted(collection string) []*object {
	return slices.SortedFunc(maps.Values(s.objects[collection]), func(a, b *object) int { return strings.Compare(a.address, b.address) })
}

// Put stores an object without any check, as another user of the org might have. It starts no container.
func (s *Server) Put(address, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store(address, decode[fields]([]byte(body)))
}

// Get returns an object as JSON, or "" if there is none.
func (s *Server) Get(address string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.find(address); o != nil {
		return string(o.encoded)
	}
	return ""
}

// Names lists a collection, such as GVCPath + "/workload".
func (s *Server) Names(collection string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.objects[collection]))
}

// Remove deletes an object as a person would in the console.
func (s *Server) Remove(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.find(address); o != nil {
		s.delete(o)
	}
}

func (s *Server) store(address string, body fields) *object {
	collection := path.Dir(address)
	o := &object{address: address, createdAt: time.Now(), fields: body, tags: fields{}, stop: func() {}}
	tags, _ := body["tags"].(fields)
	for name, value := range tags {
		if flag, ok := value.(bool); ok {
			value = fmt.Sprint(flag)
		}
		o.tags[name] = value
	}
	s.serial++
	maps.Copy(body, fields{
		"kind": path.Base(collection), "name": path.Base(address), "id": fmt.Sprintf("00000000-0000-4000-8000-%012d", s.serial),
		"version": 1, "tags": o.tags, "links": []fields{{"rel": "self", "href": address}}, "addedInALaterRelease": fields{"x": 1},
	})
	if body["kind"] == "workload" {
		body["status"] = fields{"resolvedImages": fields{"resolvedForVersion": 1, "images": []fields{}}}
	}
	o.encode()
	if s.objects[collection] == nil {
		s.objects[collection] = map[string]*object{}
	}
	s.objects[collection][path.Base(address)] = o
	return o
}

func (o *object) encode() {
	encoded, _ := json.Marshal(o.fields)
	org := strings.Join(strings.Split(o.address, "/")[:3], "/")
	o.encoded = []byte(strings.NewReplacer(`"//gvc/`, `"`+org+`/gvc/`, `"//location/`, `"`+org+`/location/`, `"//secret/`, `"`+org+`/secret/`).Replace(string(encoded)))
}

func (s *Server) create(collection string, encoded []byte) answer {
	body, kind := decode[fields](encoded), path.Base(collection)
	name, _ := body["name"].(string)
	if err := s.validate(collection, name, body, encoded); err != nil {
		return refusal(http.StatusBadRequest, "%v", err)
	}
	if s.objects[collection][name] != nil {
		return refusal(http.StatusConflict, "%s %s already exists", kind, name)
	}
	if kind != "workload" {
		s.store(collection+"/"+name, body)
		return answer{status: http.StatusCreated}
	}
	if s.quota >= 0 && len(s.objects[collection]) >= s.quota {
		return refusal(http.StatusTooManyRequests, "the quota of %d workloads is used up", s.quota)
	}
	spec := body["spec"].(fields)
	spec["defaultOptions"] = withDefaults(spec["defaultOptions"], fields{"capacityAI": true, "suspend": false})
	body["spec"] = withDefaults(spec, fields{"type": "serverless"})
	s.deploy(s.store(collection+"/"+name, body))
	return answer{status: http.StatusCreated}
}

func withDefaults(given any, defaults fields) fields {
	set, _ := given.(fields)
	maps.Copy(defaults, set)
	return defaults
}

func (s *Server) delete(o *object) answer {
	if o.tags["cpln/protected"] == "true" {
		return refusal(http.StatusBadRequest, "%s is protected", o.address)
	}
	o.stop()
	forget := func() {
		if s.find(o.address) == o {
			delete(s.objects[path.Dir(o.address)], path.Base(o.address))
		}
	}
	if s.Linger == 0 {
		forget()
	} else if !o.deleted {
		time.AfterFunc(s.Linger, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			forget()
		})
	}
	o.deleted = true
	return answer{status: http.StatusAccepted}
}

type query struct {
	Spec struct {
		Terms []struct{ Op, Tag, Rel, Value string }
	}
}

func (q query) matches(o *object) bool {
	for _, term := range q.Spec.Terms {
		if term.Tag != "" && o.tags[term.Tag] != term.Value || term.Rel != "" && !strings.Contains(o.address, "/"+term.Rel+"/"+term.Value+"/") {
			return false
		}
	}
	return true
}

func (s *Server) query(collection string, body []byte, parameters url.Values) answer {
	if parameters.Has("q") {
		body = []byte(parameters.Get("q"))
	} else if err := s.Schemas.validate("query", decode[fields](body)); err != nil {
		return refusal(http.StatusBadRequest, "%v", err)
	}
	q := decode[query](body)
	var found []*object
	for _, name := range slices.Sorted(maps.Keys(s.objects)) {
		if strings.HasPrefix(name, path.Dir(collection)+"/") && path.Base(name) == path.Base(collection) {
			found = append(found, slices.DeleteFunc(s.sorted(name), func(o *object) bool { return time.Since(o.createdAt) < s.QueryLag || !q.matches(o) })...)
		}
	}
	parameters.Set("q", string(body))
	return s.page(collection+"/-query", parameters, found)
}

func (s *Server) page(address string, parameters url.Values, objects []*object) answer {
	objects = slices.DeleteFunc(objects, func(o *object) bool { return o.address <= parameters.Get("after") })
	links := []fields{{"rel": "self", "href": address}}
	if len(objects) > s.PageSize {
		objects = objects[:s.PageSize]
		parameters.Set("after", objects[len(objects)-1].address)
		links = append(links, fields{"rel": "next", "href": address + "?" + parameters.Encode()})
	}
	items := make([]string, len(objects))
	for i, o := range objects {
		items[i] = string(o.encoded)
	}
	encodedLinks, _ := json.Marshal(links)
	return answer{http.StatusOK, fmt.Appendf(nil, `{"kind":"list","items":[%s],"links":%s}`, strings.Join(items, ","), encodedLinks)}
}
