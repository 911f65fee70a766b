#include "cli.h"
#include "tools/topk/topk.h"
#include "values.h"

static const char help[] =
    "usage: gtopk [-n K] [-k COLS] [-g COLS] [FILE...]\n"
    "Print the K best rows, best first. Largest is best, and the earlier row wins a tie.\n"
    "\n"
    "  du -h | gtopk -k 1:size\n"
    "  gtopk -n 3 -k amount,date:time:asc -g region sales.csv\n"
    "  gtopk --count -w -k 7 -n 20 access.log\n"
    "\n"
    "  -k, --key=COLS          order by these (column 1); they are numbers unless they\n"
    "                          have a type, and each may have :asc or :desc\n"
    "  -n, --limit=K           rows to print (10); all sorts the whole input\n"
    "  -a, --ascending         smallest is best\n"
    "      --offset=N          leave out the N best\n"
    "      --nulls=last|first|drop  where rows with a null key go (last)\n"
    "  -g, --group=COLS        print K rows for each group\n"
    "      --ties=first|last|all  which of equal rows win (first)\n"
    "  -c, --count             rank the distinct keys by their number of rows\n"
    "      --rank              add each row's place within its group\n"
    "  -o, --output=PATH       write here, whole or not at all; .gz compresses\n";

enum { OFFSET = CLI_FIRST_TOOL_OPTION, NULLS, TIES, RANK };

static const struct option options[] = {
    {"limit", required_argument, NULL, 'n'},
    {"ascending", no_argument, NULL, 'a'},
    {"offset", required_argument, NULL, OFFSET},
    {"nulls", required_argument, NULL, NULLS},
    {"group", required_argument, NULL, 'g'},
    {"ties", required_argument, NULL, TIES},
    {"count", no_argument, NULL, 'c'},
    {"rank", no_argument, NULL, RANK},
    {0},
};

static struct gf_topk_job topk = {.limit = 10};
static bool nulls_given;

static void take_option(int code, const char *value)
{
	switch (code) {
	case 'n':
		topk.limit =
		    strcmp(value, "all") == 0 ? GF_ALL_ROWS : parse_number("--limit", value, 0, NO_MOST);
		break;
	case 'a': topk.ascending = true; break;
	case OFFSET: topk.offset = parse_number("--offset", value, 0, NO_MOST); break;
	case NULLS:
		topk.nulls = parse_choice("--nulls", value, "last|first|drop");
		nulls_given = true;
		break;
	case 'g': add_columns("--group", &topk.groups, value); break;
	case TIES: topk.ties = parse_choice("--ties", value, "first|last|all"); break;
	case 'c': topk.count = true; break;
	default: topk.rank = true;
	}
}

int main(int argc, char **argv)
{
	static const struct cli_tool tool = {"gtopk", help, "n:ag:c", options, true, false, take_option};
	struct gf_job *job = cli_parse(&tool, argc, argv);
	struct gf_error err = {0};

	refuse_if(
	    topk.count && nulls_given, "--nulls", "does not apply to --count, since a count is never null");
	return cli_finish(job, cli_start(job, &err) || gf_topk(job, &topk, &err), &err);
}
