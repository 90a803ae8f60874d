# 262144 vertices of degree 10, a fifth of them in the frontier
[buffer ages]
type = u8
count = 262144
fill = random 0 5

[buffer edges]
type = s32
count = 5242880
fill = random 0 262144

[buffer distances]
type = s32
count = 262144
fill = random 0 1000

[buffer next_distances]
type = s32
count = 262144
fill = value 1000

[launch relax_frontier]
grid = 1024
block = 256
args = ages, edges, distances, next_distances, 262144, 10
