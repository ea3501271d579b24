// Run with a number, commits that overflow, which _FORTIFY_SOURCE must stop. With none, does only what is legal.
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define CASE __attribute__((noipa)) static void

const char *volatile text = "0123456789";
volatile int length = 11, choice = 1;
struct user { char name[8], home[16]; int is_admin; } user, *volatile someone = &user;
char room[64], weak[8] __attribute__((weak));
__attribute__((noipa, alloc_size(5))) void *allocate(int a, int b, int c, double d, int size) { return room; }

static void set(char *to, const char *from) { strcpy(to, from); }
static void print(char *to) { sprintf(to, "%s", text); }
static char *name_of(struct user *user) { return user->name; }
__attribute__((noipa, access(write_only, 1, 2))) void fill(short *to, int count) { memcpy(to, text, length); }

CASE through_helper(void) { set(user.name, text); }
CASE through_pointer(void) { print(someone->name); }
CASE through_variable(void) { char *to = someone->home + 8; strcpy(to, text); }
CASE through_result(void) { strcpy(name_of(someone), text); }
CASE through_choice(void) { char *to = choice ? someone->name : user.name; strcpy(to, text); }
CASE after_stpcpy(void) { static char small[8]; stpcpy(stpcpy(small, text + 9), text); }
CASE after_strcpy(void) { static char small[8]; strcat(strcpy(small, text + 9), text); }
CASE in_union(void) { struct { union { char text[4]; long all[4]; } both; int last; } *volatile p = (void *)room; set(p->both.text, text); }
CASE at_end_of_variable(void) { static struct { long first; char text[4]; } all; set(all.text, text + 5); }
CASE as_characters(void) { set((char *)&someone->name[0] + 1, text); }
CASE in_scalar(void) { struct { int first; char rest[20]; } *volatile p = (void *)room; set((char *)&p->first, text); }
CASE in_weak(void) { char *to = weak; memcpy(to, text, length); }
CASE in_allocation(void) { memcpy(allocate(0, 0, 0, 0, 4), text, length); }
CASE at_any_offset(void) { set(someone->name + choice, text); }
CASE by_access(void) { fill((short *)room, 5); }

struct message { char tag[2], body[]; };
static void set_home(char *name) { set(((struct user *)(name - offsetof(struct user, name)))->home, text); }
static void set_before(char *home) { strcpy(home - 8, text + 5); }
CASE legal(void) {
    set(user.home, text);
    set_home(someone->name);
    set_before(someone->home);
    set(someone->home - choice * 8, text + 5);
    char *whole = someone->name;
    memcpy(whole, text, length);
    struct { char tag[2]; int more; } *volatile start = (void *)room;
    char *tag = start->tag;
    strcpy(((struct message *)tag)->body, text);
    fill((short *)room, 6);
    if (stpcpy(stpcpy(room, text), text) != room + 20) exit(1);
}

int main(int count, char **arguments) {
    void (*cases[])(void) = {legal, through_helper, through_pointer, through_variable, through_result, through_choice,
                             after_stpcpy, after_strcpy, in_union, at_end_of_variable, as_characters, in_scalar, in_weak,
                             in_allocation, at_any_offset, by_access};
    cases[count > 1 ? atoi(arguments[1]) : 0]();
}
