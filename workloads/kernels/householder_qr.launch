# 64 matrices of 32 x 12
[buffer matrices]
type = f64
count = 24576
fill = random -1 1

[launch householder_qr]
grid = 16
block = 128
args = matrices
