# 307200 edges into 32 Mi vertices
[buffer targets]
type = u32
count = 307200
fill = random 0 33554432

[buffer visited]
type = u8
count = 33554432

[launch mark_visited]
grid = 2400
block = 128
args = targets, visited, 307200
