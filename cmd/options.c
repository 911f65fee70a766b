#include "options.h"

#include <stdio.h>

#include "base/pipeline.h"
#include "codec/codec.h"
#include "device/cuda.h"
#include "message.h"
#include "pipes.h"
#include "row/number.h"
#include "schema/plan.h"
#include "values.h"

enum {
	CSV = 256,
	TSV,
	JSONL,
	ACCESS_LOG,
	QUOTES,
	NO_QUOTES,
	SKIP,
	ENCODING,
	RAGGED,
	KEEP_BLANK,
	ROW_NAMES,
	COMMENT,
	KEEP_COMMENTS,
	TRAILING_DELIMITER,
	SKIP_INITIAL_SPACE,
	BACKSLASH,
	BAD_ROWS,
	REJECTS,
	NULL_TEXT,
	DECIMAL_COMMA,
	THOUSANDS,
	WHERE,
	WHERE_NOT,
	MIN_ROWS,
	MAX_BAD,
	MAX_RECORD,
	LAST_INPUT_OPTION = MAX_RECORD,
	OPTIONAL,
	ALLOW_EMPTY,
	TO,
	COLUMNS,
	LEVEL,
	NO_SYNC,
	DEVICE,
	THREADS,
	MEMORY,
	PROGRESS,
	NO_PROGRESS,
	STATS,
};

enum { MOST_OPTIONS = 80 };

#define INPUT_LETTERS "k:Ht:wzb:"

static const struct option common[] = {
    {"key", required_argument, NULL, 'k'},
    {"header", no_argument, NULL, 'H'},
    {"csv", no_argument, NULL, CSV},
    {"tsv", no_argument, NULL, TSV},
    {"jsonl", no_argument, NULL, JSONL},
    {"access-log", no_argument, NULL, ACCESS_LOG},
    {"delimiter", required_argument, NULL, 't'},
    {"quotes", no_argument, NULL, QUOTES},
    {"no-quotes", no_argument, NULL, NO_QUOTES},
    {"whitespace", no_argument, NULL, 'w'},
    {"zero-terminated", no_argument, NULL, 'z'},
    {"binary", required_argument, NULL, 'b'},
    {"skip", required_argument, NULL, SKIP},
    {"encoding", required_argument, NULL, ENCODING},
    {"ragged", no_argument, NULL, RAGGED},
    {"keep-blank", no_argument, NULL, KEEP_BLANK},
    {"row-names", no_argument, NULL, ROW_NAMES},
    {"comment", required_argument, NULL, COMMENT},
    {"keep-comments", no_argument, NULL, KEEP_COMMENTS},
    {"trailing-delimiter", no_argument, NULL, TRAILING_DELIMITER},
    {"skip-initial-space", no_argument, NULL, SKIP_INITIAL_SPACE},
    {"backslash", no_argument, NULL, BACKSLASH},
    {"bad-rows", required_argument, NULL, BAD_ROWS},
    {"rejects", required_argument, NULL, REJECTS},
    {"null", required_argument, NULL, NULL_TEXT},
    {"decimal-comma", no_argument, NULL, DECIMAL_COMMA},
    {"thousands", required_argument, NULL, THOUSANDS},
    {"max-record", required_argument, NULL, MAX_RECORD},
    {"where", required_argument, NULL, WHERE},
    {"where-not", required_argument, NULL, WHERE_NOT},
    {"min-rows", required_argument, NULL, MIN_ROWS},
    {"max-bad", required_argument, NULL, MAX_BAD},
    {"optional", required_argument, NULL, OPTIONAL},
    {"allow-empty", no_argument, NULL, ALLOW_EMPTY},
    {"to", required_argument, NULL, TO},
    {"columns", required_argument, NULL, COLUMNS},
    {"output", required_argument, NULL, 'o'},
    {"level", required_argument, NULL, LEVEL},
    {"no-sync", no_argument, NULL, NO_SYNC},
    {"device", required_argument, NULL, DEVICE},
    {"threads", required_argument, NULL, THREADS},
    {"memory", required_argument, NULL, MEMORY},
    {"progress", no_argument, NULL, PROGRESS},
    {"no-progress", no_argument, NULL, NO_PROGRESS},
    {"stats", no_argument, NULL, STATS},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
};

/* With the tool's help, this fills the first screen of 24 lines. */
static const char most_used_help[] =
    "      --where=TEST        use only the rows that pass, such as 'amount>=100'\n"
    "  -H, --header            the first row names the columns (implied by a name)\n"
    "      --csv, --tsv, -w    split at commas, tabs or blanks, if the file needs it\n"
    "\nCOLS are names or numbers, as in user,3-5. Defaults are in (). More follows.\n";

static const char input_help[] =
    "\nInput (no FILE, or -, is standard input; it may be in gzip, zstd, xz or bzip2,\n"
    "or be a directory that gpartition wrote):\n"
    "      --jsonl             JSON Lines; COLS are paths, as in geo.city (implied by\n"
    "                          a name, if the first row is an object)\n"
    "      --optional=COLS     paths of JSON that may be absent from every row\n"
    "      --access-log        a log of Apache or nginx; COLS are client, time,\n"
    "                          method, path, status, bytes, referer, agent and more\n"
    "  -t, --delimiter=TEXT    split fields at TEXT, of up to 8 bytes\n"
    "  -w, --whitespace        split fields at runs of blanks, as awk does\n"
    "      --quotes, --no-quotes  CSV quoting; it is on except with tabs\n"
    "  -z, --zero-terminated   rows end in NUL\n"
    "  -b, --binary=LAYOUT     fixed-width records, such as id:u32,x4,score:f64\n"
    "      --encoding=NAME     convert the input to UTF-8\n"
    "\nUntidy input:\n"
    "      --skip=N            ignore the first N lines of each input\n"
    "      --comment=TEXT      ignore lines that start with TEXT\n"
    "      --keep-comments     copy those at the top to the output\n"
    "      --ragged            rows may differ in their number of fields\n"
    "      --keep-blank        a line such as ,,, is a row of empty fields\n"
    "      --row-names         the header has no name for column 1, as R writes it\n"
    "      --trailing-delimiter  rows may end with an extra delimiter\n"
    "      --skip-initial-space  spaces before a field or its quote do not count\n"
    "      --backslash         a backslash escapes, as in a database's dump\n"
    "      --null=TEXT         treat TEXT as null, like NA\n"
    "      --decimal-comma, --thousands=C  how the data writes numbers\n"
    "\nTests (COL, one of = != < <= > >= ^= (starts with) *= (contains), and a value):\n"
    "      --where-not=TEST    use only the rows that --where would drop\n"
    "\nBad input (a run that fails leaves the file of -o as it was):\n"
    "      --bad-rows=error|skip  stop at a bad row, or leave it out (error)\n"
    "      --rejects=FILE      skip bad rows, and save them in FILE\n"
    "      --max-bad=N|P%      skip bad rows, but fail if there are more than this\n"
    "      --min-rows=N        fail if there are fewer than N good rows\n"
    "      --allow-empty       let input with no row and no header replace an output\n"
    "      --max-record=SIZE   fail at a longer row (64M)\n";

static const char output_help[] = "\nOutput:\n"
                                  "      --to=tsv|csv|jsonl  print rows in this format\n"
                                  "      --no-sync           do not wait for the output to reach the disk\n";

static const char level_help[] =
    "      --level=N           how hard to compress: 1-9 for gzip, 1-22 for zstd (2)\n";

static const char running_help[] =
    "\nRunning:\n"
    "      --device=auto|cpu|cuda[:N]  where the work runs (auto)\n"
    "      --threads=N         how many threads to use (one for each CPU)\n"
    "      --memory=SIZE       spill to $TMPDIR past this (half of memory)\n"
    "      --progress, --no-progress, --stats  report on standard error\n"
    "  -h, --help, -V, --version\n"
    "\nA column may have a type, as in amount:money or ts:epoch:day:\n"
    "  text      str, icase, trim, fold, version\n"
    "  numbers   num, size, money, i32, i64, ip\n"
    "  times     time, dmy, mdy, epoch, epochms; then year, month, day, hour, minute\n"
    "\nSee %s(1) and gfilters(7).\n";

static const char *input_option;
static const char *last_values[CLI_FIRST_TOOL_OPTION + MOST_OPTIONS];

/* Which of the options that exclude each other have been given. */
static struct {
	const char *dialect, *quoting, *text_only;
	bool stop_at_bad_rows;
} given;

const char *cli_input_option(void)
{
	return input_option;
}

const char *cli_given(int code)
{
	return last_values[code];
}

static _Noreturn void finish_printing(void)
{
	if (fclose(stdout) == 0) {
		pipes_end(GF_PIPE_WHOLE_INPUT);
		exit(GF_OK);
	}
	fprintf(stderr, "%s: (stdout): cannot write: %m\n", tool_name);
	exit(GF_FAILED);
}

static _Noreturn void print_help(const struct cli_tool *tool)
{
	printf("%s%s%s", tool->help, most_used_help, tool->more_help);
	printf("%s%s%s", input_help, output_help, tool->compresses ? level_help : "");
	printf(running_help, tool->name);
	finish_printing();
}

static _Noreturn void print_version(void)
{
	printf("%s (gfilters) " GF_VERSION "\nback ends: cpu%s\ncodecs:", tool_name,
	    gf_cuda_built() ? ", cuda" : "");
	for (const struct gf_codec *const *codec = gf_codecs; *codec; codec++)
		if ((*codec)->version)
			printf("%s %s", codec == gf_codecs ? "" : ",", (*codec)->version);
	putchar('\n');
#ifdef GF_HAVE_UTF8PROC
	puts("folding: utf8proc");
#endif
	finish_printing();
}

static bool has_any(uint64_t packed, const char *bytes)
{
	for (; packed; packed >>= 8)
		if (strchr(bytes, (uint8_t)packed))
			return true;
	return false;
}

static void set_delimiter(struct gf_input *input, const char *option, uint64_t delimiter)
{
	refuse_if(has_any(delimiter, "\r\n"), option, "cannot be a line end");
	if (input->format != GF_DELIMITED || input->delimiter != delimiter) {
		choose_one(&given.dialect, option);
		refuse_if(input->format == GF_DELIMITED, option, "is given twice, with different bytes");
	}
	input->format = GF_DELIMITED;
	input->delimiter = delimiter;
}

static void add_null(struct gf_spelling *spelling, const char *value)
{
	if (spelling->null_count == GF_MAX_NULLS || strlen(value) > GF_MAX_NULL_SIZE)
		usage_error(
		    "--null takes at most %d values of at most %d bytes", GF_MAX_NULLS, GF_MAX_NULL_SIZE);
	spelling->nulls[spelling->null_count++] = value;
}

static void add_test(struct gf_job *job, const char *test, bool negated)
{
	job->where = grow_for_good(job->where, (job->where_count + 1) * sizeof *job->where);
	job->where[job->where_count++] = (struct gf_where){test, negated};
}

static void add_optional(struct gf_job *job, const char *value)
{
	struct gf_error err = {0};

	if (gf_columns_parse(&job->optional, value, 0, "--optional", &err))
		exit_with(&err);
}

static void set_max_bad(struct gf_guards *guards, const char *value)
{
	guards->max_bad = value;
	guards->is_share = strchr(value, '%');
	guards->most_bad = guards->is_share ? parse_percentage("--max-bad", value, GF_WHOLE_SHARE)
	                                    : parse_number("--max-bad", value, 0, NO_MOST);
}

/* Returns whether the option is one that binary records do not take. */
static bool take_text_option(struct gf_job *job, int code, const char *value)
{
	struct gf_input *input = &job->input;

	switch (code) {
	case 'H': input->header = true; break;
	case CSV: set_delimiter(input, "--csv", ','); break;
	case TSV: set_delimiter(input, "--tsv", '\t'); break;
	case 't': set_delimiter(input, "--delimiter", parse_packed("--delimiter", value)); break;
	case 'w':
		choose_one(&given.dialect, "--whitespace");
		input->format = GF_WORDS;
		input->ragged = true;
		break;
	case JSONL:
	case ACCESS_LOG:
		choose_one(&given.dialect, code == JSONL ? "--jsonl" : "--access-log");
		input->format = code == JSONL ? GF_JSON : GF_LOG;
		break;
	case QUOTES:
	case NO_QUOTES:
		choose_one(&given.quoting, code == QUOTES ? "--quotes" : "--no-quotes");
		input->quoting = code == QUOTES ? GF_QUOTING_ON : GF_QUOTING_OFF;
		break;
	case 'z': input->zero_terminated = true; break;
	case SKIP: input->skip = parse_number("--skip", value, 0, NO_MOST); break;
	case ENCODING: input->encoding = value; break;
	case RAGGED: input->ragged = true; break;
	case KEEP_BLANK: input->keep_blank = true; break;
	case ROW_NAMES: input->header = input->row_names = true; break;
	case COMMENT:
		refuse_if(!*value || strpbrk(value, "\r\n"), "--comment",
		    "needs the text that starts a comment, such as '#'");
		input->comment = value;
		break;
	case KEEP_COMMENTS: input->keep_comments = true; break;
	case TRAILING_DELIMITER: input->trailing_delimiter = true; break;
	case SKIP_INITIAL_SPACE: input->skips_spaces = true; break;
	case BACKSLASH: input->backslash = true; break;
	case DECIMAL_COMMA: job->spelling.decimal_comma = true; break;
	case THOUSANDS: job->spelling.thousands = parse_character("--thousands", value); break;
	default: return false;
	}
	return true;
}

static void take_other_option(struct gf_job *job, struct settings *settings, int code, const char *value)
{
	switch (code) {
	case 'k': add_columns("--key", &job->keys, value); break;
	case 'b': job->input.layout = value; break;
	case BAD_ROWS:
		job->skip_bad_rows = parse_choice("--bad-rows", value, "error|skip");
		given.stop_at_bad_rows = !job->skip_bad_rows;
		break;
	case REJECTS: job->rejects = value; break;
	case NULL_TEXT: add_null(&job->spelling, value); break;
	case MAX_RECORD: job->input.max_record = parse_size("--max-record", value); break;
	case TO: job->to = GF_TO_TSV + parse_choice("--to", value, "tsv|csv|jsonl"); break;
	case WHERE:
	case WHERE_NOT: add_test(job, value, code == WHERE_NOT); break;
	case MIN_ROWS: job->guards.min_rows = parse_number("--min-rows", value, 0, NO_MOST); break;
	case MAX_BAD: set_max_bad(&job->guards, value); break;
	case ALLOW_EMPTY: job->guards.allow_empty = true; break;
	case OPTIONAL: add_optional(job, value); break;
	case 'f':
	case COLUMNS: add_columns("--columns", &job->columns, value); break;
	case 'o': job->output = value; break;
	case LEVEL: job->level = (int)parse_number("--level", value, 1, gf_zstd.highest_level); break;
	case NO_SYNC: job->sync = false; break;
	case DEVICE: settings->device = value; break;
	case THREADS: job->threads = (unsigned)parse_number("--threads", value, 1, GF_MAX_THREADS); break;
	case MEMORY: job->memory = parse_size("--memory", value); break;
	case PROGRESS: settings->progress = PROGRESS_ALWAYS; break;
	case NO_PROGRESS: settings->progress = PROGRESS_NEVER; break;
	default: settings->stats = true;
	}
}

static const char *long_name(int code)
{
	const struct option *option = common;

	while (option->val != code)
		option++;
	return option->name;
}

static int check_encoding(const char *encoding, struct gf_error *err)
{
	void *converter = gf_encoding_open(encoding, err);

	if (converter)
		gf_encoding.close(converter);
	return converter ? 0 : -1;
}

static void check_by_library(const struct gf_input *input, const struct gf_spelling *spelling)
{
	struct gf_schema schema = {0};
	struct gf_error err = {0};
	bool failed = (input->layout && gf_schema_set_layout(&schema, input->layout, &err)) ||
	    (input->encoding && check_encoding(input->encoding, &err));

	for (uint32_t i = 0; input->layout && !failed && i < spelling->null_count; i++)
		if (!gf_null_fits_layout(spelling->nulls[i], &schema))
			failed =
			    gf_fail_usage(&err, "--null: %s is no value of these records; give a number or min",
			        gf_excerpt(spelling->nulls[i], strlen(spelling->nulls[i])).text);
	gf_schema_free(&schema);
	if (failed)
		exit_with(&err);
}

/* The rejects would replace either. */
static void check_rejects(const struct gf_job *job)
{
	refuse_if(
	    same_path(job->rejects, job->output ? job->output : "-"), "--rejects", "cannot be the output too");
	for (size_t i = 0; strcmp(job->rejects, "-") != 0 && i < job->input.path_count; i++)
		refuse_if(same_path(job->rejects, job->input.paths[i]), "--rejects", "cannot be an input too");
}

static void check_dialect(const struct gf_input *input)
{
	const char *not_for_words = input->quoting == GF_QUOTING_ON ? "--quotes"
	    : input->backslash                                      ? "--backslash"
	    : input->skips_spaces                                   ? "--skip-initial-space"
	                                                            : NULL;

	refuse_if(input->format == GF_WORDS && not_for_words, not_for_words,
	    "does not go with --whitespace; if spaces separate the fields, use -t ' ' --skip-initial-space in place of -w");
	refuse_if(has_any(input->delimiter, "\"") && input->quoting != GF_QUOTING_OFF, "--delimiter",
	    "can be a quote only with --no-quotes");
	refuse_if(input->backslash &&
	        (has_any(input->delimiter, "\\") || has_any((uint8_t)input->delimiter, "tnr0N")),
	    "--backslash", "does not go with a delimiter that has a backslash, or starts with t, n, r, 0 or N");
	refuse_if(input->skips_spaces && (uint8_t)input->delimiter == ' ' && input->delimiter != ' ',
	    "--skip-initial-space", "does not go with a longer delimiter that starts with a space");
}

static void check_together(struct gf_job *job)
{
	const struct gf_input *input = &job->input;
	uint32_t thousands = job->spelling.thousands;

	if (input->layout && given.text_only)
		usage_error("--%s does not apply to --binary records", given.text_only);
	refuse_if(
	    job->guards.max_bad && given.stop_at_bad_rows, "--max-bad", "does not go with --bad-rows=error");
	refuse_if(input->keep_comments && !input->comment, "--keep-comments", "needs --comment");
	check_dialect(input);
	refuse_if(input->format >= GF_JSON &&
	        (input->header || input->quoting || input->trailing_delimiter || input->backslash ||
	            input->skips_spaces),
	    given.dialect,
	    "has no header and its own quoting, so it goes with no option for those or for delimiters");
	refuse_if(job->rejects && given.stop_at_bad_rows, "--rejects", "does not go with --bad-rows=error");
	if (job->rejects)
		check_rejects(job);
	refuse_if(thousands == (job->spelling.decimal_comma ? ',' : '.'), "--thousands",
	    "cannot be the decimal mark; see --decimal-comma");
	refuse_if(has_any(thousands, "0123456789+-eE") || thousands == GF_TYPESET_MINUS, "--thousands",
	    "cannot be part of a number");
	job->skip_bad_rows |= job->rejects || job->guards.max_bad;
	check_by_library(input, &job->spelling);
}

static void take_option(const struct cli_tool *tool, struct gf_job *job, struct settings *settings, int code)
{
	if (code == '?') {
		fprintf(stderr, "Try '%s --help'.\n", tool_name);
		exit(GF_BAD_USAGE);
	}
	if (code == 'h')
		print_help(tool);
	if (code == 'V')
		print_version();
	if (code >= CLI_FIRST_TOOL_OPTION || (code < CSV && strchr(tool->letters, code))) {
		tool->take_option(code, optarg);
		return;
	}
	if (code < CSV ? strchr(INPUT_LETTERS, code) != NULL : code <= LAST_INPUT_OPTION)
		input_option = long_name(code);
	if (take_text_option(job, code, optarg))
		given.text_only = long_name(code);
	else
		take_other_option(job, settings, code, optarg);
}

/*
 * Bad usage is a failure that the next command must learn of, so the outputs are found before any option is
 * taken. The leading - keeps getopt from reordering the arguments.
 */
static void begin_pipes(
    const struct cli_tool *tool, int argc, char **argv, const char *letters, const struct option *options)
{
	opterr = 0;
	for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;)
		last_values[code] = optarg ? optarg : "";
	opterr = 1;
	optind = 0;
	pipes_begin(cli_given('o'));
	pipes_begin(cli_given(REJECTS));
	if (tool->prints ? tool->prints() : !cli_given('o'))
		pipes_begin("-");
}

void read_options(
    const struct cli_tool *tool, int argc, char **argv, struct gf_job *job, struct settings *settings)
{
	struct option options[MOST_OPTIONS] = {0};
	size_t count = sizeof common / sizeof *common;
	char letters[64];

	memcpy(options, common, sizeof common);
	for (const struct option *local = tool->options; local->name; local++)
		options[count++] = *local;
	snprintf(letters, sizeof letters, "-" INPUT_LETTERS "f:o:hV%s", tool->letters);
	/* getopt's own messages start with this. */
	argv[0] = (char *)tool->name;
	begin_pipes(tool, argc, argv, letters, options);
	for (int code; (code = getopt_long(argc, argv, letters + 1, options, NULL)) != -1;)
		take_option(tool, job, settings, code);
	job->input.paths = (const char *const *)argv + optind;
	job->input.path_count = (size_t)(argc - optind);
	check_together(job);
}
