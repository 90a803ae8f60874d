# Launch 4 of: gpusim run --no-db --config teaching --only walk --capture capture ./scenes list

[buffer buffer1]
type = u8
count = 128
address = 0x200000000000

[module]
address = 0x200000010100

[buffer variable2]
type = u8
count = 4
symbol = weight
fill = file data/9d9f290527a6be62.bin

[buffer variable3]
type = u8
count = 4
symbol = visits

[buffer buffer4]
type = u8
count = 16
address = 0x200000030300
fill = file data/b68b5cde23781d6b.bin

[buffer buffer5]
type = u8
count = 128
address = 0x200000040400
fill = file data/548ac670538a3125.bin

[buffer buffer6]
type = u8
count = 16
address = 0x200000050500
fill = file data/8b73689e2281c1a5.bin

[buffer buffer7]
type = u8
count = 128
address = 0x200000060600
fill = file data/249fbca645b02643.bin

[buffer buffer8]
type = u8
count = 16
address = 0x200000070700
fill = file data/6fd338cb7e0580d1.bin

[buffer buffer9]
type = u8
count = 128
address = 0x200000080800
fill = file data/03ad52a7c5aabf2c.bin

[buffer buffer10]
type = u8
count = 16
address = 0x200000090900
fill = file data/122d0cbd77894b91.bin

[launch walk]
kernel = _Z4walk4WalkdPi
grid = 1
block = 1
args = {u64 0x4000000000000004, buffer10}, -0.5, buffer1

[check buffer1]
sha256 = d3ef179a460ec66f7564ad170b45e1ed355849ecec348e063107b493177c678e

[check variable3]
sha256 = fb5e512425fc9449316ec95969ebe71e2d576dbab833d61e2a5b9330fd70ee02
