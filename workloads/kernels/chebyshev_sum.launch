# 16384 points, 200 terms
[buffer coefficients]
type = f64
count = 256
symbol = coefficients
fill = random -1 1

[buffer points]
type = f64
count = 16384
fill = random -1 1

[buffer values]
type = f64
count = 16384

[buffer slopes]
type = f64
count = 16384

[launch chebyshev_sum]
grid = 32
block = 512
args = points, values, slopes, 200
