# What a fuzzed kernel gets as arguments. A parameter with the name of one of these gets it, and other pointers `data`.
[buffer data]
type = u32
count = 16384
fill = iota 0 1

[buffer operands]
type = u64
count = 1024
fill = random 0 0x10000000000000000

[tensormap tiles]
buffer = data
size = 64, 32
box = 16, 8
swizzle = 64

[buffer map]
type = u8
fill = tensormap tiles

[texture texture]
buffer = data
type = f32
size = 16, 16
levels = 3
filter = linear
level_filter = linear
address = mirror

[surface surface]
buffer = data
size = 16, 16
