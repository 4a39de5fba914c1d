use tempfile::TempDir;

use super::*;
use crate::mock::build_library;

/// Multiplies one pair of floats in the host's memory, by columns, and has room for one handle.
const MOCK: &str = r#"
static int handles;
int cublasGetProperty(int which, int *value) { *value = which ? 4 : 13; return 0; }
const char *cublasGetStatusName(int status) { return "CUBLAS_STATUS_ALLOC_FAILED"; }
int cublasCreate_v2(void **handle) { *handle = &handles; return handles++ ? 3 : 0; }
int cublasSetMathMode(void *handle, int mode) { return 0; }
int cublasSetStream_v2(void *handle, void *stream) { return 0; }
int cublasSetWorkspace_v2(void *handle, void *start, unsigned long bytes) { return 0; }
int cublasGemmStridedBatchedEx(void *handle, int ta, int tb, int m, int n, int k, float *alpha,
    float *a, int a_type, int lda, long a_stride, float *b, int b_type, int ldb, long b_stride,
    float *beta, float *c, int c_type, int ldc, long c_stride, int batch, int compute, int algorithm) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      c[i + j * ldc] *= *beta;
      for (int p = 0; p < k; p++)
        c[i + j * ldc] += *alpha * a[ta ? p + i * lda : i + p * lda] * b[tb ? j + p * ldb : p + j * ldb];
    }
  return 0;
}
"#;

fn find(source: &str, driver_version: u32) -> Result<Blas> {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("libcublas.so.13");
    build_library(&path, source);
    Blas::find(Some(path), driver_version)
}

fn refusal(source: &str, driver_version: u32) -> String {
    find(source, driver_version).err().unwrap().to_string()
}

#[test]
fn a_product_is_row_major_and_each_device_has_its_own_handles() {
    let blas = find(MOCK, 13000).unwrap();
    assert!(blas.to_string().starts_with("cuBLAS 13.4 (/"), "{blas}");
    let multiply = |device, is_transposed, mut a: [f32; 6], mut b: [f32; 12]| {
        let mut c = [1.0; 8];
        let at = |floats: &mut [f32]| Matrices {
            address: floats.as_mut_ptr().expose_provenance() as u64,
            element: ElementType(0),
            stride: 0,
        };
        let product = Product {
            a: at(&mut a),
            b: at(&mut b),
            c: at(&mut c),
            is_a_transposed: is_transposed,
            is_b_transposed: is_transposed,
            m: 2,
            n: 4,
            k: 3,
            batch: 1,
            alpha: 2.0,
            beta: 0.5,
        };
        blas.enqueue(device, ptr::null_mut(), &product, 0, 0)
            .map(|()| c)
    };
    let expected = [2.5, 4.5, 6.5, 12.5, 8.5, 10.5, 12.5, 30.5];
    let a = [1., 2., 3., 4., 5., 6.];
    let b = [1., 0., 0., 1., 0., 1., 0., 1., 0., 0., 1., 1.];
    assert_eq!(multiply(0, false, a, b).unwrap(), expected);
    let a = [1., 4., 2., 5., 3., 6.];
    let b = [1., 0., 0., 0., 1., 0., 0., 0., 1., 1., 1., 1.];
    assert_eq!(multiply(0, true, a, b).unwrap(), expected);

    let error = multiply(1, true, a, b).unwrap_err();
    assert_eq!(error.status(), Status::OUT_OF_MEMORY);
    assert!(error.to_string().contains("CUBLAS_STATUS_ALLOC_FAILED"));
}

#[test]
fn each_status_that_a_full_device_gives_for_a_new_handle_is_out_of_memory() {
    let result = |status: c_int| {
        let source = MOCK.replace("handles++ ? 3 : 0", &status.to_string());
        let blas = find(&source, 13000).unwrap();
        blas.take_handle(0).unwrap_err().status()
    };
    assert_eq!([1, 3, 14].map(result), [Status::OUT_OF_MEMORY; 3]);
    assert_eq!(result(8), Status::UNKNOWN);
}

#[test]
fn a_library_that_will_not_do_is_refused_with_the_cause() {
    assert!(refusal(MOCK, 12080).contains("it is for CUDA 13, but the driver has 12.8"));
    let other = refusal("int other;", 13000);
    assert!(other.contains("cudajvm.cublas") && other.contains("it lacks cublasGetProperty"));
}
