// Preloaded through NODE_OPTIONS, it gives a home's processes a wall clock of their own.
const realNow = Date.now;
Date.now = () => realNow() + Number(process.env.CLOCK_SHIFT);
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
});
