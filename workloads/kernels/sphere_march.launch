# an image of 128 x 64 pixels
[buffer image]
type = u8
count = 32768

[launch sphere_march]
grid = 8, 4
block = 16, 16
args = image, 128, 64
