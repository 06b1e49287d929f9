/* The layout of the one-page report. A page with too much on it is shrunk, never cut. */
#include <string.h>

#include "api/reports/canvas.h"
#include "api/reports/forms.h"

#define MARGIN 46.0
#define WIDTH (PAGE_WIDTH - 2 * MARGIN)
#define PADDING 10.0
#define ROW_GAP 3.5
#define LABEL_WIDTH 190.0 /* the three charts share these columns */
#define CHART_LEFT 270.0
#define CHART_WIDTH 150.0
#define NOTE_LEFT (CHART_LEFT + CHART_WIDTH + 8)
#define Z_LIMIT 4.0 /* of the chart of norms */
#define Z_USUAL 1.96

enum colour {
    INK = 0x1b2430,
    MUTED = 0x596473,
    RULE = 0xc5ccd6,
    TRACK = 0xe9edf2,
    ACCENT = 0x1f5a96,
    ACCENT_SOFT = 0xa9c4e0,
    ACCENT_WASH = 0xedf3fa,
    CAUTION = 0xa85400,
    CAUTION_WASH = 0xfdf3e3
};

static const struct style body = {.size = 9, .colour = INK};
static const struct style strong = {.size = 9, .colour = INK, .is_bold = true};
static const struct style small = {.size = 7.5, .colour = MUTED};

struct page {
    struct canvas *canvas;
    struct arena *arena;
    const struct report *report;
    double top; /* of what comes next */
};

static struct style aligned(struct style style, enum alignment alignment)
{
    style.alignment = alignment;
    return style;
}

/* Here and below, `left` counts from the margin. */
static double cell(struct page *page, double left, double width, struct style style,
                   const char *text)
{
    return canvas_text(page->canvas, (struct box){MARGIN + left, page->top, width, 0}, style, text);
}

static void paragraph(struct page *page, struct style style, const char *text)
{
    page->top += text == NULL ? 0 : cell(page, 0, WIDTH, style, text) + 2;
}

static void fill(struct page *page, struct box box, unsigned colour)
{
    box.left += MARGIN;
    box.top += page->top;
    canvas_fill(page->canvas, box, colour);
}

static void rule(struct page *page)
{
    fill(page, (struct box){0, 0, WIDTH, 0.6}, RULE);
    page->top += 6;
}

static void heading(struct page *page, const char *title, const char *note)
{
    page->top += 13;
    double height = cell(page, 0, WIDTH, (struct style){10.5, INK, true, ALIGN_LEFT}, title);
    page->top += 3;
    page->top += fmax(
        height, cell(page, LABEL_WIDTH, WIDTH - LABEL_WIDTH, aligned(small, ALIGN_RIGHT), note));
    rule(page);
}

/* Parts of a chart, placed by shares of its width. */
static void bar(struct page *page, double from, double to, double height, unsigned colour)
{
    fill(page,
         (struct box){CHART_LEFT + from * CHART_WIDTH, 6 - height / 2, (to - from) * CHART_WIDTH,
                      height},
         colour);
}

static void dot(struct page *page, double share, unsigned colour)
{
    canvas_dot(page->canvas, MARGIN + CHART_LEFT + share * CHART_WIDTH, page->top + 6, 3.2, colour);
}

static void axis_label(struct page *page, double share, const char *text)
{
    cell(page, CHART_LEFT + share * CHART_WIDTH - 25, 50, aligned(small, ALIGN_CENTRE), text);
}

/* The first of a DICOM name's groups that can be drawn, as "Family, Given Middle". */
static const char *readable_name(struct arena *arena, const char *name)
{
    char copy[IDENTITY_PART_BYTES];
    text_excerpt(copy, sizeof copy, name);
    char *groups = NULL;
    char *group = strtok_r(copy, "=", &groups);
    while (group != NULL && !canvas_can_draw(group)) {
        group = strtok_r(NULL, "=", &groups);
    }
    if (group == NULL) {
        return *name == '\0' ? "" : "(in a script that this page cannot show)";
    }
    const char *text = "";
    const char *separator = "";
    for (const char *part = NULL; (part = strsep(&group, "^")) != NULL;) {
        if (*part != '\0') {
            text = report_format(arena, "%s%s%s", text, separator, part);
            separator = *separator == '\0' ? ", " : " ";
        }
    }
    return text;
}

static const char *readable_date(struct arena *arena, const char *date)
{
    char text[sizeof "YYYY-MM-DD"];
    return identity_date(text, date) ? report_format(arena, "%s", text) : date;
}

static const char *readable_visit(struct arena *arena, const struct report *report)
{
    if (report->date == NULL || strcmp(report->date, report->visit) == 0) {
        return report->visit;
    }
    return report_format(arena, "%s, on %s", report->visit, report->date);
}

static void draw_identity(struct page *page)
{
    struct arena *arena = page->arena;
    const struct report *report = page->report;
    const char(*parts)[IDENTITY_PART_BYTES] = report->source.identity->parts;
    bool is_named = *parts[IDENTITY_PATIENT_ID] != '\0';
    bool has_issuer = *parts[IDENTITY_ISSUER] != '\0';
    const char *subject = report->source.subject_id;
    const char *fields[][2] = {
        {"Patient", readable_name(arena, parts[IDENTITY_NAME])},
        {is_named ? "Patient ID" : "Subject",
         is_named ? report_format(arena, has_issuer ? "%s (%s)" : "%s%s",
                                  parts[IDENTITY_PATIENT_ID], parts[IDENTITY_ISSUER])
                  : subject},
        {"Born", readable_date(arena, parts[IDENTITY_BIRTH_DATE])},
        {"Age and sex", report->demographics},
        {"Study date", readable_date(arena, parts[IDENTITY_STUDY_DATE])},
        {"Accession number", parts[IDENTITY_ACCESSION_NUMBER]},
        {"Visit", *parts[IDENTITY_STUDY_DATE] != '\0' ? NULL : readable_visit(arena, report)}};
    const size_t columns = 3;
    const double width = WIDTH / (double)columns;
    size_t shown = 0;
    double tallest = 0;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (fields[i][1] == NULL || *fields[i][1] == '\0') {
            continue;
        }
        if (shown > 0 && shown % columns == 0) {
            page->top += tallest + ROW_GAP;
            tallest = 0;
        }
        double left = width * (double)(shown++ % columns);
        double label = cell(page, left, width, small, fields[i][0]);
        struct box box = {MARGIN + left, page->top + label, width - PADDING, 0};
        tallest = fmax(tallest, label + canvas_text(page->canvas, box, shown == 1 ? strong : body,
                                                    fields[i][1]));
    }
    page->top += tallest + PADDING;
}

static void draw_header(struct page *page)
{
    const struct report *report = page->report;
    double height = cell(page, 0, WIDTH, (struct style){16, INK, true, ALIGN_LEFT}, REPORT_TITLE);
    page->top += 8;
    cell(page, 0, WIDTH, aligned(small, ALIGN_RIGHT),
         report_format(page->arena, "Scored %.10s %.5s UTC", report->created_at,
                       report->created_at + strlen("YYYY-MM-DDT")));
    page->top += height - 8;
    paragraph(page, (struct style){.size = 9, .colour = MUTED}, REPORT_DISCLAIMER);
    page->top += 4;
    rule(page);
    draw_identity(page);
}

/* A tinted band with a bar at its left, around one line of text or more. */
static void band(struct page *page, bool cautions, struct style style, const char *text)
{
    struct box box = {MARGIN + PADDING + 3, page->top, WIDTH - 2 * PADDING - 3, 0};
    double height = text == NULL ? PADDING - 3 : canvas_height(page->canvas, box, style, text) + 2;
    fill(page, (struct box){0, 0, WIDTH, height + 0.5}, cautions ? CAUTION_WASH : ACCENT_WASH);
    fill(page, (struct box){0, 0, 3, height + 0.5}, cautions ? CAUTION : ACCENT);
    canvas_text(page->canvas, box, style, text);
    page->top += height;
}

static void draw_result(struct page *page)
{
    const struct report *report = page->report;
    bool cautions = report->abstained;
    band(page, cautions, body, NULL);
    band(page, cautions, (struct style){14, cautions ? CAUTION : ACCENT, true, ALIGN_LEFT},
         report->headline);
    const char *const lines[] = {
        report->abstained ? "This neither shows nor rules out disease. The warnings say why."
                          : report->plausible,
        report->replacement};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        if (lines[i] != NULL) {
            band(page, cautions, i == 0 ? body : small, lines[i]);
        }
    }
    band(page, cautions, body, NULL);
}

static void draw_warnings(struct page *page)
{
    const struct report *report = page->report;
    if (report->warning_count > 0) {
        heading(page, "Warnings", NULL);
    }
    for (size_t i = 0; i < report->warning_count; i++) {
        canvas_dot(page->canvas, MARGIN + 3, page->top + 6, 2.2, CAUTION);
        page->top += cell(page, PADDING + 3, WIDTH - PADDING - 3, body, report->warnings[i]) + 2;
    }
}

static void value_cell(struct page *page, struct style style, const char *text)
{
    cell(page, LABEL_WIDTH, CHART_LEFT - LABEL_WIDTH - 14, aligned(style, ALIGN_RIGHT), text);
}

static double note_cell(struct page *page, const char *text)
{
    return cell(page, NOTE_LEFT, WIDTH - NOTE_LEFT, (struct style){9, MUTED, false, ALIGN_RIGHT},
                text);
}

static void draw_classes(struct page *page)
{
    const struct report *report = page->report;
    if (report->class_count > 0 || report->assumptions != NULL) {
        heading(page, report->class_count > 0 ? "Probabilities" : "Assumptions", report->totals);
    }
    for (size_t i = 0; i < report->class_count; i++) {
        const struct report_class *class = &report->classes[i];
        value_cell(page, i == 0 ? strong : body, report_percent(page->arena, class->percent));
        bar(page, 0, 1, 8, TRACK);
        bar(page, 0, class->percent / 100, 8, class->is_plausible ? ACCENT : ACCENT_SOFT);
        note_cell(page, report->plausible != NULL && class->is_plausible ? "plausible" : NULL);
        page->top += cell(page, 0, LABEL_WIDTH, i == 0 ? strong : body, class->name) + ROW_GAP;
    }
    page->top += 2;
    paragraph(page, small, report->assumptions);
}

static void draw_score(struct page *page, const struct report_score *score)
{
    struct arena *arena = page->arena;
    bool has_interval = !isnan(score->low) && !isnan(score->high);
    double range = score->maximum - score->minimum;
    value_cell(page, body, report_format(arena, "≈ %.1f", score->estimate));
    double height = fmax(
        cell(page, 0, LABEL_WIDTH, body, score->title),
        note_cell(page, has_interval ? report_format(arena, "%.1f to %.1f", score->low, score->high)
                                     : "no interval"));
    if (range > 0) {
        bar(page, 0, 1, 3, TRACK);
        if (has_interval) {
            bar(page, (score->low - score->minimum) / range, (score->high - score->minimum) / range,
                8, ACCENT_SOFT);
        }
        dot(page, (score->estimate - score->minimum) / range, ACCENT);
        page->top += 9;
        axis_label(page, 0, report_format(arena, "%g", score->minimum));
        axis_label(page, 1, report_format(arena, "%g", score->maximum));
    }
    page->top += height + 2;
}

static void draw_scores(struct page *page)
{
    const struct report *report = page->report;
    if (report->score_count > 0) {
        heading(page, "Estimated scores",
                report_format(page->arena, REPORT_NOT_A_TEST ". %g%% intervals.", report->level));
    }
    for (size_t i = 0; i < report->score_count; i++) {
        draw_score(page, &report->scores[i]);
    }
}

static double z_share(double z)
{
    return (fmax(-Z_LIMIT, fmin(z, Z_LIMIT)) + Z_LIMIT) / (2 * Z_LIMIT);
}

static void z_cell(struct page *page, struct style style, const char *text)
{
    cell(page, NOTE_LEFT - 4, 34, aligned(style, ALIGN_RIGHT), text);
}

static const char *centile_of(struct arena *arena, double centile)
{
    if (centile < 1 || centile > 99) {
        return centile < 1 ? "<1" : ">99";
    }
    return isnan(centile) ? NULL : report_format(arena, "%.0f", centile);
}

static void draw_region(struct page *page, const struct report_region *region)
{
    struct arena *arena = page->arena;
    bool is_whole = fabs(region->value) >= 999.5 && fabs(region->value) < 1e8;
    value_cell(page, body, report_format(arena, is_whole ? "%.0f" : "%.3g", region->value));
    if (isnan(region->z)) {
        cell(page, CHART_LEFT, CHART_WIDTH, aligned(small, ALIGN_CENTRE), "no norm");
    } else {
        bool is_unusual = fabs(region->z) > Z_USUAL;
        bar(page, 0, 1, 3, TRACK);
        bar(page, z_share(-Z_USUAL), z_share(Z_USUAL), 8, TRACK);
        bar(page, 0.498, 0.502, 8, RULE);
        dot(page, z_share(region->z), is_unusual ? CAUTION : ACCENT);
        z_cell(page, is_unusual ? strong : body, report_signed(arena, region->z));
    }
    note_cell(page, centile_of(arena, region->centile));
    page->top += cell(page, 0, LABEL_WIDTH + 20, body, region->title) + ROW_GAP;
}

/* The regions that share a modality with region `first`, unless an earlier one has drawn them. */
static void draw_modality(struct page *page, size_t first)
{
    const struct report_region *regions = page->report->regions;
    for (size_t i = 0; i < first; i++) {
        if (strcmp(regions[i].modality, regions[first].modality) == 0) {
            return;
        }
    }
    const char *unit = strcmp(regions[first].unit, "mm3") == 0 ? "mm³" : regions[first].unit;
    page->top += first > 0 ? ROW_GAP : 0;
    page->top += cell(page, 0, LABEL_WIDTH, small,
                      report_format(page->arena, *unit != '\0' ? "%s, in %s" : "%s%s",
                                    regions[first].modality, unit)) +
                 2;
    for (size_t i = first; i < page->report->region_count; i++) {
        if (strcmp(regions[i].modality, regions[first].modality) == 0) {
            draw_region(page, &regions[i]);
        }
    }
}

static void draw_regions(struct page *page)
{
    struct arena *arena = page->arena;
    const struct report *report = page->report;
    if (report->abstained) {
        return;
    }
    heading(page, "Key regions against norms", "Those with most influence on the result");
    if (report->source.unexplained != NULL) {
        paragraph(page, body,
                  report_format(arena, "Not available: %s.", report->source.unexplained));
        return;
    }
    value_cell(page, small, "Value");
    axis_label(page, z_share(-Z_USUAL), "−2");
    axis_label(page, z_share(0), "0");
    axis_label(page, z_share(Z_USUAL), "+2");
    z_cell(page, small, "z");
    cell(page, NOTE_LEFT, WIDTH - NOTE_LEFT, aligned(small, ALIGN_RIGHT), "Centile");
    for (size_t i = 0; i < report->region_count; i++) {
        draw_modality(page, i);
    }
    page->top += 2;
    const char *group = report->reference_class != NULL ? report->reference_class : "";
    paragraph(page, small,
              report_format(arena,
                            "z counts standard deviations from what is expected of the cohort's "
                            "%s%ssubjects. The band holds about 95%% of them.",
                            group, *group != '\0' ? " " : ""));
}

static void draw_footer(struct page *page)
{
    const struct report *report = page->report;
    rule(page);
    paragraph(page, small,
              report_format(page->arena, "neurodx %s, %s. %s", report->source.version,
                            report->model, report->coverage != NULL ? report->coverage : ""));
    paragraph(
        page, small,
        report_format(page->arena, "Prediction %s. Not verified by a clinician.", report->id));
}

/* The footer starts no higher than `footer_top`. Gives where it started. */
static double draw(struct page *page, double footer_top)
{
    page->top = MARGIN;
    draw_header(page);
    draw_result(page);
    draw_warnings(page);
    draw_classes(page);
    draw_scores(page);
    draw_regions(page);
    double top = fmax(page->top + PADDING, footer_top);
    page->top = top;
    draw_footer(page);
    return top;
}

enum status report_write_pdf(struct span *out, struct arena *arena, const struct report *report,
                             struct error *error)
{
    struct page page = {.arena = arena, .report = report};
    enum status status = canvas_new(&page.canvas, REPORT_TITLE, error);
    if (status != STATUS_OK) {
        return status;
    }
    double footer_top = draw(&page, 0);
    double height = page.top + MARGIN - PADDING;
    canvas_begin(page.canvas, fmin(1, PAGE_HEIGHT / height));
    draw(&page, footer_top + PAGE_HEIGHT - height);
    status = arena->failed ? fail_memory(error) : canvas_finish(out, arena, page.canvas, error);
    canvas_free(page.canvas);
    return status;
}
