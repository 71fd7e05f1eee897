package backup

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// entryOverhead is an entry's weight beside its content: a tar header.
const entryOverhead = 512

// catalog is a snapshot as a tree, for a walk to compare the home with.
type catalog struct {
	root         node
	segments     []*heldSegment
	files, bytes int64

	// Entries come in the order of a walk, so most share the directory of the one before.
	lastPath string
	lastDir  *node
}

// heldSegment tracks how much of a segment is still in use.
type heldSegment struct {
	segment
	dead               []bool
	weight, deadWeight int64
	// retiring asks the next snapshot to store the segment's files afresh.
	retiring bool
}

type node struct {
	mode   fs.FileMode
	recent bool
	// hadConfig marks a directory that lost its config.xml, which is how Jenkins starts to delete a job.
	hadConfig bool
	modTime   int64
	pieces    []piece
	children  map[string]*node
}

// piece is one entry of a node. A file that grew has several, each starting where the last ends.
type piece struct {
	segment *heldSegment
	ordinal int
	length  int64
	hash    xxh3.Uint128
}

func (n *node) size() (size int64) {
	for _, p := range n.pieces {
		size += p.length
	}
	return size
}

// settled reports whether the node is stored where it can stay.
func (n *node) settled() bool {
	return n != nil && len(n.pieces) > 0 && !slices.ContainsFunc(n.pieces, func(p piece) bool { return p.segment.retiring })
}

func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	return n.children[name]
}

// add lays a segment's live entries over the catalog.
func (c *catalog) add(from indexed) {
	held := &heldSegment{segment: from.segment}
	c.segments = append(c.segments, held)
	for ordinal, e := range from.index.entries() {
		held.dead = append(held.dead, false)
		held.weight += e.length + entryOverhead
		p := piece{segment: held, ordinal: ordinal, length: e.length, hash: e.hash}
		if from.isDead(ordinal) || !c.place(e, p) {
			p.kill()
		}
	}
}

func (p piece) kill() {
	p.segment.dead[p.ordinal] = true
	p.segment.deadWeight += p.length + entryOverhead
}

// place fails for a tail whose beginning was lost with a damaged segment.
func (c *catalog) place(e *entry, p piece) bool {
	dir, name := c.parent(e.path)
	n := dir.children[name]
	kept, size := 0, int64(0)
	for ; n != nil && kept < len(n.pieces) && size < e.offset; kept++ {
		size += n.pieces[kept].length
	}
	if size != e.offset {
		return false
	}
	if n == nil {
		n = dir.adopt(name)
	}
	c.truncate(n, kept)
	if !e.mode.IsDir() {
		c.removeChildren(n)
	}
	if e.mode.IsRegular() && kept == 0 {
		c.files++
	}
	c.bytes += p.length
	n.mode, n.modTime, n.recent, n.pieces = e.mode, e.modTime, e.recent, append(n.pieces, p)
	return true
}

// adopt adds a child, which passes for a directory until an entry describes it.
func (n *node) adopt(name string) *node {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	child := &node{mode: fs.ModeDir}
	n.children[strings.Clone(name)] = child
	return child
}

func (c *catalog) parent(path string) (dir *node, name string) {
	slash := strings.LastIndexByte(path, '/')
	if slash < 0 {
		c.lastDir = nil
		return &c.root, path
	}
	if c.lastDir == nil || c.lastPath != path[:slash] {
		c.lastPath, c.lastDir = path[:slash], &c.root
		for name := range strings.SplitSeq(c.lastPath, "/") {
			next := c.lastDir.children[name]
			if next == nil {
				next = c.lastDir.adopt(name)
			}
			c.lastDir = next
		}
	}
	return c.lastDir, path[slash+1:]
}

func (c *catalog) remove(path string) {
	dir, name := c.parent(path)
	if n := dir.children[name]; n != nil {
		c.truncate(n, 0)
		c.removeChildren(n)
		delete(dir.children, name)
		dir.hadConfig = dir.hadConfig || name == "config.xml"
	}
}

func (c *catalog) removeChildren(n *node) {
	for _, child := range n.children {
		c.truncate(child, 0)
		c.removeChildren(child)
	}
	n.children = nil
}

func (c *catalog) truncate(n *node, keep int) {
	if keep == 0 && len(n.pieces) > 0 && n.mode.IsRegular() {
		c.files--
	}
	for _, p := range n.pieces[keep:] {
		p.kill()
		c.bytes -= p.length
	}
	n.pieces = n.pieces[:keep]
}

// manifest lets go of the segments that hold nothing any more, and describes the rest.
func (c *catalog) manifest() (segments []segment) {
	c.segments = slices.DeleteFunc(c.segments, func(held *heldSegment) bool { return held.deadWeight == held.weight })
	for _, held := range c.segments {
		held.Dead = nil
		for ordinal, dead := range held.dead {
			if last := len(held.Dead) - 1; dead && last >= 0 && held.Dead[last][1] == ordinal {
				held.Dead[last][1]++
			} else if dead {
				held.Dead = append(held.Dead, [2]int{ordinal, ordinal + 1})
			}
		}
		segments = append(segments, held.segment)
	}
	return segments
}
