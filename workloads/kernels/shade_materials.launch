# 16384 hits, 6 lights
[buffer hits]
type = f32
count = 65536
fill = random -1 1

[buffer materials]
type = s32
count = 16384
fill = random 0 4

[buffer colours]
type = f32
count = 16384

[launch shade_materials]
grid = 64
block = 256
args = hits, materials, colours, 6
