int counter;
int unspecified(); // [-Wstrict-prototypes]
enum colour { RED, GREEN };

static int old_style(int);
static int old_style(n) int n; { return n; } // [-Wold-style-definition]

int exported(enum colour colour, const char *text) { // [-Wmissing-declarations]
    int counter = 0; // [-Wshadow]
    *(char *)text = 0; // [-Wcast-qual]
    int late = 1; // [-Wdeclaration-after-statement]
    switch (colour) { case RED: break; default: break; } // has no case for 'GREEN' [-Wswitch-enum]
    switch (late) { case 0: break; } // [-Wswitch-default]
    return counter;
}
