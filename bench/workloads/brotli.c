/* usage: program FILE BYTES */
#include "input.h"
#include <brotli/decode.h>
#include <brotli/encode.h>

int main(int argc, char **argv) {
    CHECK(argc == 3);
    Input in = read_input(argv[1], atol(argv[2]));
    uint8_t *packed = malloc(BrotliEncoderMaxCompressedSize(in.size)), *back = malloc(in.size);
    for (int quality = 1; quality <= 10; quality += 3) {
        size_t part = quality < 10 ? in.size : in.size / 16, size = BrotliEncoderMaxCompressedSize(in.size);
        CHECK(BrotliEncoderCompress(quality, 22, BROTLI_MODE_GENERIC, part, (uint8_t *)in.bytes, &size, packed));
        for (int i = 0; i < 6; i++) {
            size_t back_size = in.size;
            CHECK(BrotliDecoderDecompress(size, packed, &back_size, back) == BROTLI_DECODER_RESULT_SUCCESS);
        }
        CHECK(memcmp(back, in.bytes, part) == 0);
        printf("%zu %x\n", size, checksum(0, packed, size));
    }
}
