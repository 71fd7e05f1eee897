package backup

import (
	"bytes"
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// entryOverhead is an entry's weight beside its content: a tar header.
const entryOverhead = 512

// catalog is a snapshot as a tree, for a walk to compare the home with. It is most of a
// supervisor's memory, and so is built of one array for each segment, and of no maps.
type catalog struct {
	root         node
	segments     []*heldSegment
	files, bytes int64

	// Entries come in the order of a walk, so most share the directory of the one before.
	lastPath []byte
	lastDir  *node
	// names holds one copy of the names met lately, since all builds name their files alike.
	names [1024]string
}

// heldSegment tracks how much of a segment is still in use.
type heldSegment struct {
	segment
	nodes              []node
	weight, deadWeight int64
	// described is the dead weight that segment.Dead accounts for.
	described int64
	// retiring asks the next snapshot to store the segment's files afresh.
	retiring bool
}

// node is one entry of an index. The tree holds a file's last, which leads back to those before it.
type node struct {
	name    string
	segment *heldSegment // nil for a directory that only its contents imply
	earlier *node
	dir     *directory
	hash    uint64
	length  int64
	modTime int64
	mode    fs.FileMode
	recent  bool
	dead    bool
}

type directory struct {
	children []*node // by name
	// hadConfig is set once its config.xml is gone, which is how Jenkins starts to delete a job.
	hadConfig bool
}

func (n *node) size() (size int64) {
	for ; n != nil; n = n.earlier {
		size += n.length
	}
	return size
}

// pieces lists a file's entries from its beginning.
func (n *node) pieces() (pieces []*node) {
	for ; n != nil; n = n.earlier {
		pieces = append(pieces, n)
	}
	slices.Reverse(pieces)
	return pieces
}

// settled reports whether the node is stored where it can stay.
func (n *node) settled() bool {
	return n != nil && n.segment != nil && !n.segment.retiring && (n.earlier == nil || n.earlier.settled())
}

func (n *node) settledAs(mode fs.FileMode) bool { return n.settled() && n.mode == mode }

func (n *node) children() []*node {
	if n == nil || n.dir == nil {
		return nil
	}
	return n.dir.children
}

func (n *node) find(name string) (at int, child *node) {
	children := n.children()
	if len(children) == 0 || children[len(children)-1].name < name {
		return len(children), nil
	}
	at, found := slices.BinarySearchFunc(children, name, func(n *node, name string) int { return strings.Compare(n.name, name) })
	if !found {
		return at, nil
	}
	return at, children[at]
}

func (n *node) child(name string) *node {
	_, child := n.find(name)
	return child
}

func (n *node) insert(at int, name string, child *node) {
	if n.dir == nil {
		n.dir = new(directory)
	}
	child.name = name
	n.dir.children = slices.Insert(n.dir.children, at, child)
}

// add lays a segment's live entries over the catalog.
func (c *catalog) add(from indexed) {
	held := &heldSegment{segment: from.segment, nodes: make([]node, min(max(from.Entries, 0), len(from.index)/hashSize))}
	c.segments = append(c.segments, held)
	r := indexReader{rest: from.index}
	for ordinal := 0; ordinal < len(held.nodes) && r.next(); ordinal++ {
		n, e := &held.nodes[ordinal], &r.entry
		*n = node{segment: held, hash: e.hash, length: e.length, modTime: e.modTime, mode: e.mode, recent: e.recent}
		held.weight += e.length + entryOverhead
		c.bytes += e.length
		if from.isDead(ordinal) || !c.place(n, r.path, e.offset) {
			c.kill(n)
		}
	}
}

// place fails for a tail whose beginning was lost with a damaged segment.
func (c *catalog) place(n *node, path []byte, offset int64) bool {
	parent, name := c.parent(path)
	at, old := parent.find(name)
	var kept *node
	if offset > 0 {
		size := old.size()
		for kept = old; kept != nil && (size > offset || kept.length == 0); kept = kept.earlier {
			size -= kept.length
		}
		if size != offset {
			return false
		}
	}
	if n.earlier = kept; n.mode.IsRegular() {
		c.files++
	}
	if old == nil {
		parent.insert(at, name, n)
		return true
	}
	if n.name, parent.dir.children[at] = old.name, n; n.mode.IsDir() {
		n.dir, old.dir = old.dir, nil
	}
	c.release(old, kept)
	return true
}

func (c *catalog) parent(path []byte) (dir *node, name string) {
	slash := bytes.LastIndexByte(path, '/')
	if slash < 0 {
		c.lastDir = nil
		return &c.root, c.intern(path)
	}
	if c.lastDir == nil || !bytes.Equal(c.lastPath, path[:slash]) {
		c.lastPath, c.lastDir = append(c.lastPath[:0], path[:slash]...), &c.root
		for part := range bytes.SplitSeq(c.lastPath, []byte("/")) {
			name := c.intern(part)
			at, next := c.lastDir.find(name)
			if next == nil {
				next = &node{mode: fs.ModeDir}
				c.lastDir.insert(at, name, next)
			}
			c.lastDir = next
		}
	}
	return c.lastDir, c.intern(path[slash+1:])
}

func (c *catalog) intern(name []byte) string {
	known := &c.names[xxh3.Hash(name)%uint64(len(c.names))]
	if *known != string(name) {
		*known = string(name)
	}
	return *known
}

func (c *catalog) remove(path string) {
	parent, name := c.parent([]byte(path))
	if at, n := parent.find(name); n != nil {
		c.release(n, nil)
		parent.dir.children = slices.Delete(parent.dir.children, at, at+1)
	}
	if name == configName {
		parent.dir = cmp.Or(parent.dir, new(directory))
		parent.dir.hadConfig = true
	}
}

// release kills a node that has left the tree, all beneath it, and its entries after kept.
func (c *catalog) release(n, kept *node) {
	if n.mode.IsRegular() {
		c.files--
	}
	for _, child := range n.children() {
		c.release(child, nil)
	}
	for n != kept && n.segment != nil {
		earlier := n.earlier
		c.kill(n)
		n = earlier
	}
}

// kill also drops the node's pointers, which would keep other segments' arrays alive.
func (c *catalog) kill(n *node) {
	n.segment.deadWeight += n.length + entryOverhead
	c.bytes -= n.length
	*n = node{dead: true}
}

// manifest lets go of the segments that hold nothing any more, and describes the rest.
func (c *catalog) manifest() (segments []*segment) {
	c.segments = slices.DeleteFunc(c.segments, func(held *heldSegment) bool { return held.deadWeight == held.weight })
	for _, held := range c.segments {
		if held.described != held.deadWeight {
			held.Dead, held.described = held.deadRanges(), held.deadWeight
		}
		segments = append(segments, new(held.segment))
	}
	return segments
}

func (held *heldSegment) deadRanges() (dead [][2]int) {
	for ordinal := range held.nodes {
		switch last := len(dead) - 1; {
		case !held.nodes[ordinal].dead:
		case last >= 0 && dead[last][1] == ordinal:
			dead[last][1]++
		default:
			dead = append(dead, [2]int{ordinal, ordinal + 1})
		}
	}
	return dead
}
