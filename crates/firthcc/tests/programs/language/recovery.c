struct list { lnk_t next; int count, last; }; // unknown type name 'lnk_t'
enum state { IDLE = nowhere, BUSY }; // 'nowhere' is not declared
handle_t open_handle(handle_t parent); // unknown type name 'handle_t'
handle_t first = { 1, { 2, 3 } };
struct pair { int a, b; }
int after_pair; // a declaration cannot have two types

int follow(struct list *list) {
    handle_t local = open_handle(first);
    local.flags = list->next->count + list->last + BUSY + after_pair;
    int a = 1 // expected ';' before 'int'
    int b = 2;
    int c = 1 +, d = 3; // expected an expression before ','
    int negative[-1]; // the length of an array cannot be -1
    if (a == ) { // expected an expression before ')'
        b = list->cuont; // 'struct list' has no member named 'cuont'
    } else {
        b = list->cuont + missing;
    }
    while (a < (b + 1) { // expected ')' before '{'
        b = *a; // unary '*' needs a pointer, not 'int'
    }
    return a + b + c + d + negative[0];
}
