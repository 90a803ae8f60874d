# an image of 256 x 256 pixels
[buffer image]
type = f32
count = 65536
fill = random 0 1

[buffer rotated]
type = f32
count = 65536

[launch bicubic_rotate]
grid = 16, 16
block = 16, 16
args = image, rotated, 256, 256, 0.5
