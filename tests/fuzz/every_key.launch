[module]
address = 0x200000000000
[buffer x]
type = u32
count = 4096
fill = random 0 256
seed = 7
address = 0x200000400000
[buffer halves]
type = f16
count = 256
fill = iota -1 0.5
device = host
[buffer numbers]
type = f32
fill = file numbers.npy
[buffer scales]
symbol = scales
type = f32
fill = value 2
[buffer maps]
type = u8
fill = tensormap tiles
[tensormap tiles]
buffer = x+16
type = tf32
size = 32, 16
stride = 256
box = 16, 8
step = 1, 1
swizzle = 64
outside = nan
[texture image]
buffer = x
type = u8
channels = 4
size = 16, 16
layers = 2
cube = no
layout = array
levels = 2
read = srgb
coordinates = normalized
address = wrap, border
border = 0, 1, 0.5, 1
filter = linear
level_filter = point
seamless = no
level_bias = 0.5
level_range = 0, 1
[texture rows]
buffer = x+64
layout = linear
pitch = 128
size = 8, 8
[surface canvas]
buffer = x
size = 16, 32
[launch first]
kernel = everything
grid = 2, 1, 1
block = 32
cluster = 2
shared = 64
cooperative = yes
repeat = 2
args = x+8, f32 1.5, image, canvas, tiles
[copy back]
from = x+4
to = halves
bytes = 64
stream = 1
after = first
[launch members]
grid = 1
block = 1
args = {x, s32 5, {f32 1.5, u8 0xff}, maps}, -3, inf
[check numbers]
file = numbers.npy
tolerance = 1e-3
[check scales]
expect = value 2
