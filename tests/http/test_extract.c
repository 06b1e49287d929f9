/* neurodx extract on small NIfTI files, and its output at the daemon. An image is a row of eight
 * voxels of 2 mm: four of region 1, then four of region 2. */
#include <math.h>
#include <nifti2_io.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "tests/http/client.h"

enum {
    VOXELS = 8,
    VOXEL_OFFSET = 352
};

#define TOLERANCE 1e-6

static const uint8_t labels[VOXELS] = {1, 1, 1, 1, 2, 2, 2, 2};
static const float grey[VOXELS] = {1, 0, 0, 1, 0.5F, 0.25F, NAN, NAN};
static const double uptake[VOXELS] = {10, 20, 30, NAN, 40, 40, 0, 0};

static nifti_1_header header_for(short datatype)
{
    int bytes = 0;
    nifti_datatype_sizes(datatype, &bytes, NULL);
    return (nifti_1_header){.sizeof_hdr = sizeof(nifti_1_header),
                            .dim = {3, VOXELS, 1, 1, 1, 1, 1, 1},
                            .datatype = datatype,
                            .bitpix = (short)(8 * bytes),
                            .pixdim = {1, 2, 2, 2},
                            .vox_offset = VOXEL_OFFSET,
                            .sform_code = NIFTI_XFORM_MNI_152,
                            .srow_x = {2, 0, 0, 0},
                            .srow_y = {0, 2, 0, 0},
                            .srow_z = {0, 0, 2, 0},
                            .magic = "n+1"};
}

static const char *write_image(struct daemon *daemon, const char *name, nifti_1_header header,
                               const void *voxels)
{
    const char *path = format(daemon, "%s/%s", daemon->directory, name);
    gzFile file = gzopen(path, strstr(name, ".gz") != NULL ? "wb" : "wbT");
    char start[VOXEL_OFFSET] = {0};
    memcpy(start, &header, sizeof header);
    assert_true(gzwrite(file, start, sizeof start) > 0);
    assert_true(gzwrite(file, voxels, (unsigned)(VOXELS * header.bitpix / 8)) > 0);
    assert_int_equal(gzclose(file), Z_OK);
    return path;
}

static const char *extract_with(struct daemon *daemon, int exit, const char *pet)
{
    return neurodx(daemon, exit, "extract", "--atlas", "Rows", "--subject-id", "007", "--age", "71",
                   "--labels", write_image(daemon, "labels.nii.gz", header_for(DT_UINT8), labels),
                   "--names", write_file(daemon, "names.txt", "1 Cortex\r\n2 Pons\r\n"), "--grey",
                   write_image(daemon, "grey.nii", header_for(DT_FLOAT32), grey), "--pet", pet,
                   "--tracer", "FDG", "--reference", "pons");
}

static void assert_feature(const char *subject, const char *path, double expected)
{
    json_t *json = json_loads(subject, 0, NULL);
    double value = json_number_value(at(json_object_get(json, "features"), path));
    json_decref(json);
    if (!(fabs(value - expected) <= TOLERANCE)) {
        fail_msg("%s is not %g in %s", path, expected, subject);
    }
}

static void the_subject_is_ready_to_post(void **state)
{
    struct daemon *daemon = *state;
    const char *subject =
        extract_with(daemon, 0, write_image(daemon, "pet.nii", header_for(DT_FLOAT64), uptake));
    assert_feature(subject, "mri_volume/Cortex", 0.016);
    assert_feature(subject, "mri_fraction/Pons", 0.375);
    assert_feature(subject, "mri_solidity/Cortex", 0.5);
    assert_feature(subject, "mri_convexity/Cortex", 18.0 / 12);
    assert_feature(subject, "pet/Cortex", 0.5);
    expect(daemon, 201, "POST", "c/subjects", .json = subject);
    struct response *stored = expect(daemon, 200, "GET", "c/subjects/007");
    assert_json(stored, "visits/0/sources/pet/tracer", "'FDG'");
    assert_json(stored, "visits/0/sources/mri_volume/atlas", "'Rows'");
}

/* The JHU white-matter atlas has names of 102 bytes. */
static void a_region_may_have_the_longest_name_that_fits_a_feature(void **state)
{
    struct daemon *daemon = *state;
    const char *image = write_image(daemon, "labels.nii", header_for(DT_UINT8), labels);
    const char *fits = write_file(daemon, "fits.txt", format(daemon, "1 A\n2 B%0105d\n", 0));
    const char *too_long = write_file(daemon, "long.txt", format(daemon, "1 A\n2 B%0106d\n", 0));
    const char *subject = neurodx(daemon, 0, "extract", "--atlas", "Rows", "--labels", image,
                                  "--own-labels", "--names", fits);
    assert_feature(subject, format(daemon, "mri_convexity/B%0105d", 0), 1);
    const char *message = neurodx(daemon, 1, "extract", "--atlas", "Rows", "--labels", image,
                                  "--own-labels", "--names", too_long);
    assert_non_null(strstr(message, "row 2: a region's name may have at most 106 bytes"));
}

/* No stored integer is exactly 0 here, but the nearest one still means "not scanned". */
static void scaled_integers_give_the_same_uptake(void **state)
{
    struct daemon *daemon = *state;
    static const int16_t stored[VOXELS] = {-90, -80, -70, -80, -60, -60, -100, -100};
    nifti_1_header header = header_for(DT_INT16);
    header.scl_slope = 1;
    header.scl_inter = 100.25F;
    const char *subject = extract_with(daemon, 0, write_image(daemon, "pet.nii", header, stored));
    assert_feature(subject, "pet/Cortex", 20.25 / 40.25);
}

static void assert_refused(struct daemon *daemon, const char *pet, const char *words)
{
    const char *message = extract_with(daemon, 1, pet);
    if (strstr(message, words) == NULL || strstr(message, pet) == NULL) {
        fail_msg("no '%s' about %s in: %s", words, pet, message);
    }
}

static void another_grid_is_refused(void **state)
{
    struct daemon *daemon = *state;
    nifti_1_header header = header_for(DT_FLOAT64);
    header.srow_x[0] = -2;
    assert_refused(daemon, write_image(daemon, "mirrored.nii", header, uptake), "its affine");
    header = header_for(DT_FLOAT64);
    header.srow_z[3] = 1;
    assert_refused(daemon, write_image(daemon, "moved.nii", header, uptake), "up to 0.5 voxels");
    header = header_for(DT_FLOAT64);
    header.dim[1] = 4;
    assert_refused(daemon, write_image(daemon, "small.nii", header, uptake), "4x1x1 voxels");
}

static void an_unusable_file_is_named_with_the_cause(void **state)
{
    struct daemon *daemon = *state;
    nifti_1_header header = header_for(DT_FLOAT64);
    const char *path = write_image(daemon, "cut.nii", header, uptake);
    assert_int_equal(truncate(path, VOXEL_OFFSET + 20), 0);
    assert_refused(daemon, path, "ends too soon");
    static const double out_of_view[VOXELS] = {1, 1, 1, 1};
    assert_refused(daemon, write_image(daemon, "short.nii", header, out_of_view), "no uptake");
    header.dim[1] = 30000;
    assert_refused(daemon, write_image(daemon, "huge.nii", header, uptake), "at most");
    header = header_for(DT_FLOAT64);
    header.dim[0] = header.dim[4] = 4;
    assert_refused(daemon, write_image(daemon, "frames.nii", header, uptake), "4-D");
    assert_refused(daemon, write_image(daemon, "rgb.nii", header_for(DT_RGB24), uptake), "RGB");
    assert_refused(daemon, write_file(daemon, "text.nii", format(daemon, "%400s", "")),
                   "not a .nii");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        daemon_test(the_subject_is_ready_to_post),
        daemon_test(a_region_may_have_the_longest_name_that_fits_a_feature),
        daemon_test(scaled_integers_give_the_same_uptake),
        daemon_test(another_grid_is_refused),
        daemon_test(an_unusable_file_is_named_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
