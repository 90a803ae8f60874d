// A lexer: a switch on each character, in which the lanes take different cases.
extern "C" __global__ void token_scanner(const char *text, int4 *summaries, int length)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, depth = 0, number = 0, total = 0, sign = 1, words = 0;
    bool quoted = false;
    for (int k = 0; k < length; k++) {
        char c = text[k * gridDim.x * blockDim.x + i];
        if (quoted) {
            quoted = c != '"' && c != ' ';
            continue;
        }
        switch (c) {
        case '"':
            quoted = true;
            break;
        case '(':
            depth++;
            break;
        case ')':
            if (depth > 0)
                depth--;
            else
                words = -words;
            break;
        case '+':
            total += sign * number;
            number = 0;
            sign = 1;
            break;
        case '-':
            total += sign * number;
            number = 0;
            sign = -1;
            break;
        case '*':
            total *= number | 1;
            number = 0;
            break;
        case '/':
            total /= number + 1;
            number = 0;
            break;
        case ' ':
        case ',':
        case ';':
            words++;
            number = 0;
            break;
        default:
            if (c >= '0' && c <= '9')
                number = (number * 10 + c - '0') & 0xffff;
        }
    }
    summaries[i] = make_int4(depth, total, words, number);
}
