package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"majordomo/bench/figure"
)

const (
	labelWidth, decadeWidth, decades = 640, 110, 3
	top, rowHeight                   = 52, 20
)

// position places a ratio on a logarithmic axis that starts at 1.
func position(ratio float64) float64 {
	return labelWidth + decadeWidth*min(max(math.Log10(ratio), 0), decades)
}

// draw gives each figure that should beat a peer a bar, and a tick at its target.
func draw(figures []figure.Figure) []byte {
	figures = slices.DeleteFunc(slices.Clone(figures), func(f figure.Figure) bool { return f.Times == 0 || f.Ratio() == 0 })
	var svg bytes.Buffer
	bottom := top + rowHeight*len(figures)
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
<text x="10" y="20" font-size="14" font-weight="bold">Times less than the peer, on a logarithmic scale. A tick marks the target.</text>
`, labelWidth+decades*decadeWidth+60, bottom+10)
	for decade := range decades + 1 {
		ratio := math.Pow10(decade)
		fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="#ddd"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%[5]g×</text>`+"\n", position(ratio), top-4, bottom, top-10, ratio)
	}
	for i, f := range figures {
		y, colour := top+i*rowHeight, "#2b6cb0"
		if f.Missed() {
			colour = "#dd6b20"
		}
		label := html.EscapeString(strings.ReplaceAll(f.Measure, "`", "") + " (" + f.Peer + ")")
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, labelWidth-8, y+13, label)
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="12" fill="%s"/>`, labelWidth, y+3, position(f.Ratio())-labelWidth, colour)
		fmt.Fprintf(&svg, `<path d="M%.0f %dv18" stroke="black" stroke-width="2"/>`, position(f.Times), y)
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d">%s×</text>`+"\n", position(max(f.Ratio(), f.Times))+6, y+13, figure.Round(f.Ratio()))
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
