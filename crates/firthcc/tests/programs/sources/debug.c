typedef struct node { struct node *next; const char *name; unsigned flag : 1; int level : 5; } node;
struct large { long values[4]; };
struct pair { int first; double second; };
enum colour { RED, GREEN = -2 };
union number { int whole; unsigned char bytes[4]; };

int total = 3;
_Thread_local short per_thread = 4;

__attribute__((noinline)) int inspect(int count, struct pair pair, struct large large, node *list) {
    static long calls = 10;
    enum colour colour = GREEN;
    union number number = {0x41};
    int squares[count];
    int shadowed = 1;
    for (int index = 0; index < count; index++)
        squares[index] = index * index;
    {
        float shadowed = 2.5f;
        total += shadowed + calls++; /* inner */
    }
    return squares[2] + shadowed + pair.first + large.values[3] + list->level + colour + number.whole; /* outer */
}

int main(void) {
    node tail = {0, "tail", 0, 1}, head = {&tail, "head", 1, -3};
    int (*function)(int, struct pair, struct large, node *) = inspect;
    int result = function(total + 1, (struct pair){5, 0.5}, (struct large){{6, 7, 8, 9}}, &head); /* call */
    return result != 79;
}
