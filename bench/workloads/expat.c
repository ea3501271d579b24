/* usage: program RECORDS ROUNDS */
#include "input.h"
#include <expat.h>

static void on_start(void *sum, const char *name, const char **attributes) {
    for (*(uint32_t *)sum += *name; *attributes; attributes++) *(uint32_t *)sum += **attributes;
}

static void on_text(void *sum, const char *text, int length) { *(uint32_t *)sum += length + *text; }

int main(int argc, char **argv) {
    CHECK(argc == 3);
    uint32_t seed = 1, sum = 0;
    char *text = malloc(256 * (size_t)atoi(argv[1]) + 256), *end = text;
    end += sprintf(end, "<?xml version='1.0'?>\n<log xmlns:m='urn:measures'>\n");
    for (int i = 0; i < atoi(argv[1]); i++) {
        uint32_t kind = next_random(&seed) % 40, value = next_random(&seed);
        end += sprintf(end, " <entry%u id='%d' m:unit=\"k%u\">Value %u &amp; caf\xc3\xa9 &#%u;", kind, i, kind, value, 65 + kind);
        end += sprintf(end, value % 3 ? "<m:note>%x</m:note>" : "<!-- %x --><![CDATA[a < b]]>", value);
        end += sprintf(end, "</entry%u>\n", kind);
    }
    end += sprintf(end, "</log>\n");
    for (int round = 0; round < atoi(argv[2]); round++) {
        XML_Parser parser = round % 2 ? XML_ParserCreateNS(NULL, '|') : XML_ParserCreate(NULL);
        XML_SetHashSalt(parser, 1);
        XML_SetUserData(parser, &sum);
        XML_SetStartElementHandler(parser, on_start);
        XML_SetCharacterDataHandler(parser, on_text);
        CHECK(XML_Parse(parser, text, end - text, 1) == XML_STATUS_OK);
        XML_ParserFree(parser);
        printf("%x\n", sum);
    }
}
