# 8192 quadrilaterals, 9 points of quadrature
[buffer corners]
type = f32
count = 65536
fill = random -0.2 0.2

[buffer stiffness]
type = f32
count = 294912

[launch element_stiffness]
grid = 32
block = 256
args = corners, stiffness, 8192, 3
