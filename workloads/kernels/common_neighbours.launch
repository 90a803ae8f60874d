# 8192 edges of a graph of 4096 vertices, as a matrix of bits
[buffer adjacency]
type = u64
count = 262144
fill = random 0 9000000000000000000

[buffer edges]
type = s32
count = 16384
fill = random 0 4096

[buffer similarity]
type = f32
count = 8192

[launch common_neighbours]
grid = 128
block = 256
args = adjacency, edges, similarity, 8192, 64
