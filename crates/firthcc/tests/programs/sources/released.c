struct pair { long count; double weight; };
static _Atomic int visits;
static const char *const names[] = {"none", "one"};

static struct pair scale(struct pair given, int by)
{
    visits++;
    return (struct pair){given.count * by, given.weight / by};
}

int main(void)
{
    struct pair sum = {1, 48};
    for (int i = 1; i < 5; i++) {
        switch (i % 3) {
        case 0:
            sum = scale(sum, 2);
            break;
        default:
            sum = scale(sum, i);
        }
    }
    return sum.count + (int)sum.weight + visits + names[visits & 1][0];
}
