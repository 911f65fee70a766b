#include "cli.h"
#include "row/addend.h"
#include "tools/topk/topk.h"
#include "values.h"

static const char help[] = "usage: gtopk [-n K] [-k COLS] [-g COLS] [FILE...]\n"
                           "Print the K best rows, or the K keys with the best totals, best first. Largest is\n"
                           "best, and the earlier row wins a tie.\n"
                           "\n"
                           "  gtopk --sum amount -k customer --where 'date>=2024-01-01' orders.csv\n"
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
                           "      --rank              add each row's place within its group\n"
                           "  -f COLS                 the same as --columns\n"
                           "  -o, --output=PATH       write here, whole or not at all; .gz, .zst compress\n"
                           "\n"
                           "Totals, for each distinct key of -k; the first ranks. With no -k, of all rows:\n"
                           "  -c, --count             the number of rows; alone, its key is the whole row\n"
                           "      --sum=COLS, --mean=COLS  exact, without the nulls\n"
                           "      --min=COLS, --max=COLS   the field as it is written\n"
                           "      --distinct=COLS     the number of distinct values\n"
                           "      --decimals=N        round sums and means, half to even\n";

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
	static const struct cli_tool tool = {"gtopk", help, "n:ag:c", options, true, false, take_option};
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
