module playhead

go 1.26
