# 2048 integrals
[buffer widths]
type = f32
count = 2048
fill = random 0.5 4

[buffer areas]
type = f32
count = 2048

[launch adaptive_simpson]
grid = 16
block = 128
args = widths, areas, 0.00001
