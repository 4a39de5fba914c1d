// Kernels that hand an argument back, to show what arrived.

#define ECHO(name, type) \
  extern "C" __global__ void name(type *out, type value) { *out = value; }

ECHO(echoByte, signed char)
ECHO(echoShort, short)
ECHO(echoInt, int)
ECHO(echoLong, long long)
ECHO(echoFloat, float)
ECHO(echoDouble, double)
ECHO(echoPointer, void *)

struct Triple {
  long long a, b, c;
};
ECHO(echoTriple, Triple)

// Narrow and wide parameters in turn, so that most of them follow padding.
extern "C" __global__ void echoMixed(double *out, signed char b, double d, short s, long long l,
                                     unsigned short c, float f, int i) {
  out[0] = b;
  out[1] = d;
  out[2] = s;
  out[3] = l;
  out[4] = c;
  out[5] = f;
  out[6] = i;
}

#define TEN(f, p) f(p##0) f(p##1) f(p##2) f(p##3) f(p##4) f(p##5) f(p##6) f(p##7) f(p##8) f(p##9)
#define SEVENTY(f) TEN(f, a) TEN(f, b) TEN(f, c) TEN(f, d) TEN(f, e) TEN(f, g) TEN(f, h)
#define DECLARE(name) , int name
#define STORE(name) *out++ = name;

extern "C" __global__ void echoSeventy(int *out SEVENTY(DECLARE)) { SEVENTY(STORE) }
