# 576 boxes against each other
[buffer boxes]
type = f32
count = 2304
fill = random 0 1

[buffer masks]
type = u64
count = 5184

[launch box_overlaps]
grid = 9, 9
block = 64
args = boxes, masks, 576, 0.3
