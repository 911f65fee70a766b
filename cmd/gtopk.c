#include "cli.h"
#include "row/addend.h"
#include "tools/topk/topk.h"
#include "values.h"

static const char help[] = "usage: gtopk [-n K] [-k COLS] [-g COLS] [FILE...]\n"
                           "Print the K rows with the largest values, or the K keys with the largest totals.\n"
                           "\n  gtopk -n 3 -k amount -g region sales.csv\n"
                           "  gtopk --sum amount -k customer --where 'date>=2024-01-01' orders.csv\n"
                           "  gtopk --count -w -k 7 -n 20 access.log\n"
                           "  du -h | gtopk -k 1:size\n"
                           "\n  -k, --key=COLS          the columns to rank by (column 1), or to total by\n"
                           "  -n, --limit=K           how many rows to print (10), or all\n"
                           "  -a, --ascending         print the smallest first\n"
                           "  -g, --group=COLS        print K rows for each group\n"
                           "  -c, --count             count the rows of each key\n"
                           "      --sum=COLS, --mean=COLS, --min=COLS, --max=COLS, --distinct=COLS\n"
                           "                          other totals for each key; the first one given ranks\n"
                           "  -f, --columns=COLS      print only these columns\n"
                           "  -o, --output=PATH       write to a file; .gz and .zst are compressed\n";

static const char more_help[] =
    "\nRanking (columns are numbers unless typed, and each may have :asc or :desc):\n"
    "      --offset=N          skip the first N rows of the result\n"
    "      --ties=first|last|all  which of equal rows to keep (first)\n"
    "      --nulls=last|first|drop  where rows with a null key go (last)\n"
    "      --rank              add each row's place within its group\n"
    "      --decimals=N        round sums and means, which are otherwise exact\n";

enum { OFFSET = CLI_FIRST_TOOL_OPTION, NULLS, TIES, RANK, DECIMALS, TOTAL };

static const struct option options[] = {
    {"limit", required_argument, NULL, 'n'},
    {"ascending", no_argument, NULL, 'a'},
    {"offset", required_argument, NULL, OFFSET},
    {"nulls", required_argument, NULL, NULLS},
    {"group", required_argument, NULL, 'g'},
    {"ties", required_argument, NULL, TIES},
    {"count", no_argument, NULL, 'c'},
    {"sum", required_argument, NULL, TOTAL + GF_SUM},
    {"mean", required_argument, NULL, TOTAL + GF_MEAN},
    {"min", required_argument, NULL, TOTAL + GF_MIN},
    {"max", required_argument, NULL, TOTAL + GF_MAX},
    {"distinct", required_argument, NULL, TOTAL + GF_DISTINCT},
    {"decimals", required_argument, NULL, DECIMALS},
    {"rank", no_argument, NULL, RANK},
    {0},
};

static struct gf_topk_job topk = {.limit = 10, .decimals = -1};
static bool nulls_given;
static unsigned kinds_given; /* a bit for each */

static void add_total(enum gf_total_kind kind, const char *columns)
{
	if (kind == GF_COUNT && kinds_given & 1 << GF_COUNT)
		return;
	kinds_given |= 1u << kind;
	topk.totals = grow_for_good(topk.totals, (topk.total_count + 1) * sizeof *topk.totals);
	topk.totals[topk.total_count++] = (struct gf_total_option){kind, columns};
}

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
	case RANK: topk.rank = true; break;
	case DECIMALS: topk.decimals = (int)parse_number("--decimals", value, 0, GF_MOST_DIGITS); break;
	case 'c': add_total(GF_COUNT, NULL); break;
	default: add_total(code - TOTAL, value);
	}
}

int main(int argc, char **argv)
{
	static const struct cli_tool tool = {
	    "gtopk", help, more_help, "n:ag:c", options, true, false, take_option, NULL};
	struct gf_job *job = cli_parse(&tool, argc, argv);
	struct gf_error err = {0};

	refuse_if(kinds_given == 1 << GF_COUNT && nulls_given, "--nulls",
	    "does not apply to --count, since a count is never null");
	refuse_if(topk.decimals >= 0 && !(kinds_given & (1 << GF_SUM | 1 << GF_MEAN)), "--decimals",
	    "needs --sum or --mean");
	refuse_if(kinds_given > 1 << GF_COUNT && topk.groups && !job->keys, "--group",
	    "ranks the keys of -k within each group; for a total of each value, name the column with -k instead");
	return cli_finish(job, cli_start(job, &err) || gf_topk(job, &topk, &err), &err);
}
