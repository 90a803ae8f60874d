# 24 graphs of 32 vertices
[buffer distances]
type = s32
count = 24576
fill = random 1 1000

[buffer via]
type = u8
count = 24576

[launch shortest_paths]
grid = 24
block = 32, 32
args = distances, via, 32
