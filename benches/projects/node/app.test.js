import request from "supertest";
import { test } from "vitest";
import { app } from "./app.js";

test("an order is taken unless it is too large", async () => {
  await request(app).post("/orders").send({ count: 2 }).expect(201);
  await request(app).post("/orders").send({ count: 1e6 }).expect(400);
});
